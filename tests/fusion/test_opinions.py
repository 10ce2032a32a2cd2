import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hybrid import belief
from hybrid.commands.fuse import RULES
from hybrid.core.errors import HybridError
from hybrid.fusion.items import fuse_items
from hybrid.fusion.method import Method
from hybrid.fusion.opinions import read_opinions

HEADER = "item,annotator,label,mass\n"
PAPER = "t,one,A,0.6\nt,one,A|B,0.4\nt,two,A,0.3\nt,two,B,0.2\nt,two,A|B,0.5\n"


@pytest.fixture
def fuse(tmp_path, run_hybrid):
    def run(rows, *options, header=HEADER, status=0):
        (tmp_path / "opinions.csv").write_text(header + rows, encoding="utf-8")
        result = run_hybrid("fuse", "opinions.csv", "--format", "json", *options, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return run


def test_the_command_offers_every_rule():
    assert set(RULES) == set(belief.RULES)


def test_the_published_example(fuse):
    assert fuse(PAPER) == {
        "t": {
            "mass": {"A": 0.69, "B": 0.11, "A|B": 0.2},
            "belief": {"A": 0.69, "B": 0.11, "A|B": 1},
            "plausibility": {"A": 0.89, "B": 0.31, "A|B": 1},
            "pignistic": {"A": 0.79, "B": 0.21},
            "conflict": 0.12,
            "decision": "A",
        }
    }
    item = fuse(PAPER, "--rule", "conjunctive")["t"]
    assert item["mass"] == {"A": 0.6, "B": 0.08, "A|B": 0.2}
    assert round(item["pignistic"]["A"], 4) == 0.7955


def test_a_file_as_people_type_it_gives_the_same(fuse):
    typed = "t;One;A;60%\n;;;\nT;two.;a;0,3\nt;ONE; B | \uff21 ;0,4\nt;two;b ;0,2\n"
    assert fuse(typed, header="Round 1\n\nItem;Annotator;Label;Mass\n") == fuse(PAPER)


def test_certainty_can_be_a_word(fuse):
    mass = fuse("t,x,rock,Not sure\nu,x,sand,sure\n")["t"]["mass"]
    assert mass == pytest.approx({"rock": 1 / 3, "rock|sand": 2 / 3})


def test_an_absent_expert_does_not_change_an_item(fuse):
    assert fuse(PAPER + "u,three,B,1\nu,one,A,1\nu,two,A,1\n")["t"] == fuse(PAPER)["t"]


def test_a_label_can_stand_for_a_union_or_for_ignorance(fuse):
    rows = "t,x,cobble,0.5\nt,x,shadow,0.3\nt,x,silt,0.2\n"
    fused = fuse(rows, "--means", "cobble=sand|rock", "--means", "shadow=*")
    assert fused["t"]["mass"] == {"silt": 0.2, "rock|sand": 0.5, "rock|sand|silt": 0.3}


def test_reliability_follows_the_expert(fuse):
    fused = fuse("t,x,A,1\nt,y,B,1\nu,y,A,1\nu,x,B,1\n", "--reliability", "X=0.5")
    assert [fused[item]["decision"] for item in "tu"] == ["B", "A"]
    assert 'no expert "z"' in fuse(PAPER, "--reliability", "z=0.5", status=2)


def test_total_conflict_decides_nothing_and_spares_the_other_items(fuse):
    fused = fuse(PAPER + "u,one,A,1\nu,two,B,1\n", "--rule", "dempster")
    assert (fused["u"]["mass"], fused["u"]["conflict"], fused["u"]["decision"]) == ({}, 1, None)
    assert fused["t"]["decision"] == "A"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("t,x,A,0.7\nt,x,B,0.7\n", "line 3: x's masses for t sum to 1.4"),
        ("t,x,A,60\n", 'line 2: mass is "60"'),
        ("t,x,A,-0.1\n", 'line 2: mass is "-0.1"'),
        ("t,x,A,\n", 'line 2: mass is ""'),
        ("t,x,A|B,0.2\nt,x,B|A,0.2\n", "line 3: x already gave B|A a mass for t, on line 2"),
        ("t,x,A,1\n,y,B,1\n", "line 3: it has no item"),
        ("t,x,A,1\nt,y,,1\n", "line 3: a class is missing"),
        ("t,x,A,1\nt,y,B,1\nt,z,A or B,1\n", 'line 4: "A or B" could be one class or a union'),
        ("t,x,A,0.5\n", "only class is A"),
        ("", "no opinion"),
        ("".join(f"t{n},x,c{n},1\n" for n in range(40)), "40 classes"),
        ("".join(f"t,x{n},{c},0.3\n" for n in range(40) for c in "AB"), "too large"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_opinions_are_refused_with_the_cause(fuse, rows, message):
    assert message in fuse(rows, status=1)


def test_listed_classes_catch_a_typing_error(fuse):
    assert 'Did you mean "rock"' in fuse("t,x,rokc,1\n", "--classes", "rock,sand", status=1)


def test_labels_and_agreement_are_written(fuse, tmp_path):
    (tmp_path / "a.png").touch()
    rows = "".join(
        f"{item},{who},{label},0.9\n"
        for item in ("a.png", "=b")
        for who, label in ("xA", "yA", "wA", "zB")
    )
    fuse(rows, "--out", "fused")
    lines = (tmp_path / "fused/labels.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [
        [(tmp_path / "a.png").as_posix(), "A"],
        ["'=b", "A"],
    ]
    experts = json.loads((tmp_path / "fused/fusion.json").read_text())["experts"]
    assert [each["agreement"] for each in experts] == [1, 1, 1, 0]


CELLS = st.sampled_from(["A", "b", "A|b", "*", "|", "", "0.5", "1", "nan", "1e999", "sure", '"'])


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS | st.text(max_size=4), CELLS), max_size=5))
def test_any_file_is_fused_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_text(HEADER + "\n".join(map(",".join, rows)), encoding="utf-8")
    try:
        fused = fuse_items(read_opinions(path, Method()), Method())
    except HybridError as error:
        assert str(path) in str(error)
    else:
        assert all(sum(each.mass.values()) == pytest.approx(1) for each in fused.items.values())
