import pytest

from hybrid.core.errors import HybridError
from hybrid.core.formats import migrate

STEPS = [lambda done: [*done, "to 2"], lambda done: [*done, "to 3"]]


@pytest.mark.parametrize(("found", "done"), [(1, ["to 2", "to 3"]), ("2", ["to 3"]), (3, [])])
def test_only_the_steps_after_the_stored_format_are_taken(found, done):
    assert migrate([], found, STEPS, "run") == done


@pytest.mark.parametrize("found", [4, 0, None, "one", True])
def test_an_unknown_format_is_refused(found):
    with pytest.raises(HybridError, match=f"run: it has format {found}, .* 3. Upgrade hybrid"):
        migrate([], found, STEPS, "run")
