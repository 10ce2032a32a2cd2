import pytest

from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, domains_in
from hybrid.training.recipe import read_recipe

DATA = '\n[[data]]\npath = "photos"\n'


def read(tmp_path, text, changes=None):
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-8")
    return read_recipe(tmp_path / "recipe.toml", changes)


@pytest.mark.parametrize("files", domains_in(BUILT_IN).values(), ids=lambda files: files.name)
def test_built_in_recipes_read(files):
    recipe = read_recipe(files.recipe)
    assert recipe.data or recipe.simulated


def test_case_hyphens_and_a_byte_order_mark_do_not_matter(tmp_path):
    typed = read(tmp_path, '\ufeffTune = "LATE"\r\nlearning-rate = 1\r\n' + DATA)
    assert typed == read(tmp_path, 'tune = "late"\nlearning_rate = 1.0' + DATA)


def test_a_change_reaches_into_a_table(tmp_path):
    recipe = read(tmp_path, "[split]\nval = 0.3" + DATA, {"split.by": "random"})
    assert (recipe.split.by, recipe.split.val) == ("random", 0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stepz = 3" + DATA, 'no setting "stepz". Did you mean "steps"'),
        ('steps = "many"' + DATA, "steps is 'many', but must be a whole number"),
        ("steps = true" + DATA, "must be a whole number"),
        ('tune = "froze"' + DATA, 'Did you mean "frozen"'),
        ("size = 100" + DATA, "multiple of 32"),
        ("steps = 0" + DATA, "steps is 0, but must be greater than or equal to 1"),
        ("split = 3" + DATA, "split is 3, but must be a table"),
        ("[split]\nval = 0.9" + DATA, "split: val and test are shares"),
        (DATA + "tile = [9, 3]", "data: tile takes the least"),
        (DATA + "share = nan", "data: share is nan, but must be a finite number"),
        ("format = 99" + DATA, "Upgrade hybrid"),
        ("[background]\nswap = 0.2" + DATA, "need `focus`"),
        ("[[data]]\nshare = 1", '"path" is missing'),
        ("[[data]]\npath = C:\\photos", "not TOML"),
        ("", "names no images"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(HybridError, match=f"recipe.toml: .*{message}"):
        read(tmp_path, text)
