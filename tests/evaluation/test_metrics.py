import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from hybrid.evaluation import metrics


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcx")), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truths, answers = np.array(pairs).T
    scenes, present = np.arange(len(pairs)) // 3, sorted(set(truths))
    expected = precision_recall_fscore_support(truths, answers, labels=present, zero_division=0)
    for label, *wanted, _ in zip(present, *expected, strict=True):
        score = metrics.class_score(truths == label, answers == label, scenes)
        figures = score.precision, score.recall, score.f1
        assert [each.value if each else 0 for each in figures] == pytest.approx(wanted)
        assert all(each.low <= each.value <= each.high for each in figures if each)
    macro = f1_score(truths, answers, labels=present, average="macro")
    assert metrics.macro_f1(truths, answers, scenes).value == pytest.approx(macro)


@pytest.mark.parametrize("right", [0, 17, 20])
def test_with_an_image_a_scene_the_interval_is_wilsons(right):
    figure = metrics.proportion(np.arange(20) < right, np.arange(20))
    expected = binomtest(right, 20).proportion_ci(method="wilson")
    assert (figure.low, figure.high) == pytest.approx(tuple(expected), abs=1e-4)


def test_a_few_right_answers_do_not_prove_a_perfect_macro_f1():
    truths = np.array(list("aaabb"))
    figure = metrics.macro_f1(truths, truths, np.arange(5))
    assert figure.low < 0.8 and figure.value == figure.high == 1


def test_copies_of_an_image_do_not_narrow_the_interval():
    hits, scenes = np.arange(20) < 17, np.arange(20)
    once = metrics.proportion(hits, scenes)
    copied = metrics.proportion(hits.repeat(10), scenes.repeat(10))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_the_interval_holds_the_truth_about_95_times_in_100():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        scenes = np.repeat(np.arange(40), rng.integers(1, 9, 40))
        figure = metrics.proportion(
            rng.random(len(scenes)) < rng.beta(1.7, 0.3, 40)[scenes], scenes
        )
        held.append(figure.low <= 0.85 <= figure.high)
    assert 0.92 <= np.mean(held) <= 0.99


def test_calibration_error_is_the_weighted_gap():
    bins = metrics.reliability([0.9, 0.9, 0.9, 0.6], [True, True, False, True])
    assert metrics.calibration_error(bins) == pytest.approx(0.75 * (0.9 - 2 / 3) + 0.25 * 0.4)


def test_the_error_curve_leaves_the_least_probable_first_and_keeps_ties_together():
    curve = metrics.error_curve([0.9, 0.5, 0.9, 0.7], [True, False, False, True])
    assert curve == [(0, 0.5), (0.25, pytest.approx(1 / 3)), (0.5, 0.5)]


def test_a_lookup_never_learns_from_an_images_own_scene():
    truths = ["a", "a", "b", "b"]
    assert metrics.lookup_accuracy(truths, truths, [1, 2, 3, 4]).value == 1
    assert metrics.lookup_accuracy(truths, truths, [1, 1, 2, 2]).value == 0
