import pytest

from hybrid.core.errors import HybridError, UsageError
from hybrid.core.files import write
from hybrid.core.workspace import find_domain


@pytest.fixture
def roofs(tmp_path):
    for folder in ("ontology", "rules"):
        write(tmp_path / "roofs" / folder / "roofs.owl", "")
    return tmp_path / "roofs"


def test_a_copy_saved_in_another_syntax_does_not_silently_take_over(roofs):
    write(roofs / "rules" / "roofs.ttl", "")
    with pytest.raises(HybridError, match=r"roofs\.owl and roofs\.ttl are both"):
        find_domain("roofs", roofs)


def test_a_domain_in_the_folder_below_is_pointed_to(roofs, monkeypatch):
    monkeypatch.chdir(roofs.parent)
    with pytest.raises(UsageError, match="Give --workspace roofs"):
        find_domain("roofs")
