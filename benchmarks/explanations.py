"""How stable, faithful and fast explanations are, on real sonar images.

    python benchmarks/explanations.py                          speed, against stock lime and Xplique
    python benchmarks/explanations.py --only steadiness        fit, and the overlap of two seeds
    python benchmarks/explanations.py --only faithfulness long

Scrambling the weights needs `onnx`. Xplique is timed where it is installed.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from dataclasses import replace
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hybrid
from hybrid.classification.explaining import classes_by_rules, surrogates
from hybrid.core.parallel import cores
from hybrid.explanation.balanced import fit_balanced
from hybrid.explanation.options import LimeOptions
from hybrid.explanation.perturb import hide, neutral_fill
from hybrid.explanation.probe import make_probe

SHARED = Path(__file__).resolve().parents[2] / "shared"
CLASSES = "ship", "plane", "human", "seafloor"
IMAGES = {"speed": 8, "steadiness": 60, "faithfulness": 20, "long": 5}
STEPS = (np.arange(12) + 0.5) / 12
STOCK = LimeOptions(method="stock")


def cases(domain, folder, count):
    """A seeded draw from the four side-scan classes."""
    paths = sorted(path for name in CLASSES for path in (folder / name).glob("*.jpg"))
    drawn = (domain.examine(paths[at]) for at in np.random.default_rng(0).permutation(len(paths)))
    return [
        case for _, case in zip(range(count), (c for c in drawn if c.record.label), strict=False)
    ]


def probe_of(domain, case, unit):
    classes, label = classes_by_rules(domain.rulebook, case.record), case.record.label
    seen = domain.detector, case.view, case.observation
    return make_probe(*seen, classes, label=label, classes=1, unit=unit)


def pixel_ranks(weights, regions):
    """From 0 at the strongest evidence for the verdict to 1 at the strongest against it."""
    order = np.lexsort((regions.ravel(), -weights[regions].ravel()))
    return (np.argsort(order) / order.size).reshape(regions.shape)


def jaccard(first, second):
    return (first & second).sum() / (first | second).sum()


def overlaps(name, first, second, regions):
    """Where nothing stands out the weights tie, and a tie must not count as agreement."""
    rng = np.random.default_rng(0)
    pair = [each + rng.normal(0, 1e-9, len(each)) for each in (first, second)]
    return {
        f"{name}: top five": jaccard(*(np.argsort(np.argsort(-each)) < 5 for each in pair)),
        f"{name}: top 15% of area": jaccard(*(pixel_ranks(each, regions) < 0.15 for each in pair)),
    }


def curves(name, probe, explanation):
    """The verdict's mean probability as its best pixels go, or come. Grey favours neither."""
    view, found = probe.view, {}
    ranks = pixel_ranks(explanation.verdict.weights, explanation.regions)
    grey = np.full_like(view.pixels, np.median(view.pixels))
    for fill_name, fill in ("our fill", neutral_fill(view)), ("even grey", grey):
        for curve, shown in ("deletion", np.greater), ("insertion", np.less):
            images = (hide(view.pixels, fill, shown(ranks, step))[None] for step in STEPS)
            found[f"{curve}, {fill_name}: {name}"] = probe.scores(map(probe.read, images))[
                :, 0
            ].mean()
    return found


def scrambled(domain, folder):
    """The same domain, with the weights of each layer shuffled."""
    import onnx
    from onnx import numpy_helper

    model, rng = onnx.load(domain.model), np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if len(tensor.dims) in (2, 4) and np.prod(tensor.dims) > max(tensor.dims):
            weights = numpy_helper.to_array(tensor)
            shuffled = rng.permutation(weights.ravel()).reshape(weights.shape)
            tensor.CopyFrom(numpy_helper.from_array(shuffled, tensor.name))
    onnx.save(model, folder / "scrambled.onnx")
    return hybrid.load(domain.name, model=folder / "scrambled.onnx").detector


def steadiness(domain, case):
    ours, other = (surrogates(domain, case, LimeOptions(seed=seed)) for seed in (0, 1))
    return {
        **overlaps("between seeds", ours.verdict.weights, other.verdict.weights, ours.regions),
        "stated stability": ours.verdict.stability,
        "stated fit": ours.verdict.fit,
        "called weak": ours.verdict.weakness is not None,
        "samples": ours.samples,
    }


def faithfulness(domain, broken, case):
    ours = surrogates(domain, case)
    stock = surrogates(domain, case, replace(STOCK, features=1000))
    weights, regions = ours.verdict.weights, ours.regions
    probe = probe_of(domain, case, "probability")
    with ThreadPoolExecutor(cores()) as pool:
        blind = replace(probe_of(domain, case, "log-odds"), detector=broken)
        (without, *_), _ = fit_balanced(blind, regions, LimeOptions(samples=64), pool)
    return {
        **overlaps("with scrambled weights", weights, without.weights, regions),
        **curves("ours", probe, ours),
        **curves("stock", probe, stock),
    }


def agreement(domain, case):
    ours, long = (
        surrogates(domain, case, each)
        for each in (LimeOptions(), LimeOptions(seed=2, samples=5000))
    )
    return overlaps("with 5,000 samples", ours.verdict.weights, long.verdict.weights, ours.regions)


def xplique_lime(domain, case):
    """With the published settings, and the network on every core, as stock lime has it here."""
    import tensorflow as tf
    from xplique.attributions import Lime

    from hybrid.explanation.stock import BATCH, SAMPLES, SEGMENTERS

    probe = probe_of(domain, case, "probability")
    pixels = case.view.pixels

    def segment(image):
        return tf.cast(
            SEGMENTERS["quickshift"](np.broadcast_to(pixels, (*pixels.shape[:2], 3))), tf.int32
        )

    with ThreadPoolExecutor(cores()) as pool:

        def model(batch):
            images = np.asarray(batch).astype(np.uint8)[:, None]
            return probe.scores(pool.map(probe.read, images)).astype(np.float32)

        lime = Lime(
            model,
            BATCH,
            map_to_interpret_space=segment,
            nb_samples=SAMPLES,
            distance_mode="cosine",
            kernel_width=0.25,
        )
        return lime.explain(pixels[None].astype(np.float32), np.eye(len(probe.targets))[:1])


def speed(domain, sample):
    methods = {
        "ours": lambda case: surrogates(domain, case),
        "stock lime": lambda case: surrogates(domain, case, STOCK),
    }
    if find_spec("xplique"):
        methods["Xplique"] = lambda case: xplique_lime(domain, case)
    seconds = {}
    for name, method in methods.items():
        method(sample[0])
        started = time.perf_counter()
        for case in sample:
            method(case)
        seconds[name] = (time.perf_counter() - started) / len(sample)
        ratio = seconds[name] / seconds["ours"]
        print(f"{name:12}{seconds[name]:6.2f} s an explanation, {ratio:.1f} times ours")


def report(rows):
    for name in sorted(rows[0]) if rows else ():
        values = np.array([row[name] for row in rows], float)
        error = values.std() / len(values) ** 0.5
        print(f"{name:44}{values.mean():7.2f} ± {error:.2f}  ({len(values)} images)")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--shared", type=Path, default=SHARED, help="holds data/sonar/val")
    parser.add_argument("--only", nargs="+", choices=IMAGES, default=["speed"])
    parser.add_argument("--images", type=int, help="how many, if not each part's usual number")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    domain = hybrid.load("sonar", model=arguments.model)
    with redirect_stderr(StringIO()), TemporaryDirectory() as scratch:  # lime's progress bars
        for part in arguments.only:
            count = arguments.images or IMAGES[part]
            sample = cases(domain, arguments.shared / "data/sonar/val", count)
            if part == "speed":
                speed(domain, sample)
            elif part == "steadiness":
                rows = {case.record.image: steadiness(domain, case) for case in sample}
                report(list(rows.values()))
                print("Of those, the real targets:")
                report(
                    [row for image, row in rows.items() if Path(image).parent.name != CLASSES[-1]]
                )
            elif part == "faithfulness":
                broken = scrambled(domain, Path(scratch))
                report([faithfulness(domain, broken, case) for case in sample])
            else:
                report([agreement(domain, case) for case in sample])


if __name__ == "__main__":
    main()
