import pytest

from hybrid.core.errors import HybridError
from hybrid.core.text import read_text, read_toml


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a = " + "{b = " * 5000, "nested too deeply"),
        ("a." * 50_000 + "a = 1", "nested too deeply"),
        ("a = " + "9" * 5000, "not TOML"),
        ('path = "C:\\Users"', "separated by /"),
    ],
    ids=["lists", "tables", "dotted-key", "long-number", "backslash"],
)
def test_bad_toml_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.toml").write_text(content)
    with pytest.raises(HybridError, match=rf"a\.toml: .*{cause}"):
        read_toml(tmp_path / "a.toml")


def test_toml_from_notepad_with_many_decimal_points_is_read(tmp_path):
    region = "0.5,0.25 " * 1000
    (tmp_path / "a.toml").write_bytes(f'\ufeffa.b = 1\r\nregion = "{region}"\r\n'.encode())
    assert read_toml(tmp_path / "a.toml") == {"a": {"b": 1}, "region": region}


def test_a_file_over_the_limit_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(b" " * (2**20 + 1))
    with pytest.raises(HybridError, match="larger than 1 MB"):
        read_text(tmp_path / "a.txt", limit=2**20)
