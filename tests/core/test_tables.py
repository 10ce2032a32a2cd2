import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid.core.errors import HybridError
from hybrid.core.tables import Row, read_table, write_table


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **{"required": ("item", "mass"), **options})


@pytest.mark.parametrize(
    "content",
    [
        "item,mass\na,0.5\nb,1\n",
        "\ufeffItem ; MASS\r\na;0,5\r\n;\r\nb;1",
        "sep=;\nitem;mass\na;50%\nb;100 %\n",
        'Survey of May, by item\n\n"item","mass",,\n"a","0,5",,\nitem,mass,,\nb,1.0,,\n',
        ",mass,item\n0,.5,a\n1,1,b\n".replace(",", "\t"),
        "item,mass\ra, 5e-1\rb, +1\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    rows = [(row["item"], row.number("mass")) for row in read(tmp_path, content)]
    assert rows == [("a", 0.5), ("b", 1)]


def test_an_alias_yields_to_the_real_name(tmp_path):
    aliases = {"weight": "mass"}
    assert read(tmp_path, "item,weight\na,1", aliases=aliases).rows[0]["mass"] == "1"
    assert read(tmp_path, "item,weight,mass\na,1,2", aliases=aliases).rows[0]["mass"] == "2"
    aliases = {"share": "mass", **aliases}
    assert read(tmp_path, "item,weight,share\na,1,2", aliases=aliases).rows[0]["mass"] == "2"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("item,weight\na,1", 'no column "mass"'),
        ("item,mass,Mass\na,1,2", 'two columns are "mass"'),
        ("item,mass\n\na,0,5", "line 3: it has 3 cells"),
        ('item,mass\n"a,1\nb,2', "line 2: .* quotes"),
        ("item,mass\né,1".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(HybridError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cell", "number"),
    [("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234", 1234), ("\u22123", -3), ("0,125", 0.125)],
)
def test_numbers_as_people_type_them(tmp_path, cell, number):
    assert Row(tmp_path, 2, {"x": cell}).number("x") == number


@pytest.mark.parametrize("cell", ["1,234", "nan", "1e999", "1_0", "1,2,3", "12 m"])
def test_a_doubtful_number_is_refused(tmp_path, cell):
    with pytest.raises(HybridError, match="line 2: x is"):
        Row(tmp_path, 2, {"x": cell}).number("x")


@given(st.text("=+-@'\",;\n1a ", max_size=8).map(str.strip))
def test_text_comes_back_and_is_never_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_table(path, ["item", "note"], [{"item": "a", "note": text}])
    assert read_table(path, required=["item", "note"]).rows[0]["note"] == text
    cell = list(csv.reader(io.StringIO(path.read_text())))[1][1]
    assert not cell.startswith(("=", "+", "-", "@")) or abs(float(cell))


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ("item;mass\na;1.200\nb;12,5", None),
        ("item;mass\na;1.200", None),
        ("item;mass\na;1,200\nb;12.5", None),
        ('item,mass\na,1.200\nb,"12,5"', None),
        ("item;mass\na;1.200\nb;12.5", 1.2),
        ("item;mass\na;1,200", 1.2),
        ("item\tmass\na\t1,200\nb\t12,5", 1.2),
        ("item,mass\na,1.200", 1.2),
    ],
)
def test_three_digits_are_decimals_only_after_the_tables_own_mark(tmp_path, content, number):
    row = read(tmp_path, content).rows[0]
    assert row.number("mass", small=True) == 1.2
    if number is None:
        with pytest.raises(HybridError, match="could mean 1200 or"):
            row.number("mass")
    else:
        assert row.number("mass") == number
