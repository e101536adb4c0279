import io
import math

import pytest

from qtui.engine.errors import InputError
from qtui.engine.separated import Separated, as_text


def table(text, **options):
    return Separated(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "s,a,r\n0,1,-1.5\n2,3,1234.5\n",
        "s;a;r\r\n0;1;-1,5\r\n2;3;1.234,5\r\n",
        "s\ta\tr\n0\t1\t-1,5\n2\t3\t1\u00a0234,5\n",
        "  s   a     r\n  0   1  −1.5\n  2   3 1234.5",
        '"s", "a", "r"\n"0", "1", "-1.5"\n"2", "3", "1,234.5"\n',
        "sep=;\ns;a;r\n0;1;-1.5\n2;3;1234.5\n",
        "My third run,,\n,,\ns,a,r\n0,1,-1.5\n\n   \n2,3,1234.5\n,,\n",
        "My third run\n# by, me\ns,a,r\n0,1,-1.5\n# so far\n2,3,np.float64(1234.5)\n",
        "```csv\ns,a,r\n0,1,-1.5\n2,3,1.2345e3\n```\n",
    ],
)
def test_every_way_of_saving_a_table_reads_alike(text):
    read = table(text)
    header, *rows = (fields for _, fields in read)
    assert header == ["s", "a", "r"]
    assert [list(map(read.number, row)) for row in rows] == [[0, 1, -1.5], [2, 3, 1234.5]]


def test_rows_carry_their_lines_in_the_file():
    read = table("A title\n\na,b,c\n1,2,3\n\n4,5,6\n")
    assert [line for line, _ in read] == [3, 4, 6]
    assert read.preamble == ["A title", ""]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234;0,5", 1.234),
        ("1,234;0.5", 1234),
        ("1,234;7", 1.234),
        ('"1,234",7.5', 1234),
        ("1.234;0,5", 1234),
        ("1.234;7", 1.234),
        ('"1,234","0,5"', 1.234),
        ("1.234;5.678,9", 1234),
    ],
)
def test_the_other_fields_decide_what_a_comma_means(text, value):
    read = table(text)
    assert read.number(next(iter(read))[1][0]) == value


def test_a_missing_value_is_nan_and_a_word_is_no_number():
    assert math.isnan(table("1,2").number(""))
    with pytest.raises(ValueError, match="seven"):
        table("1,2").number("seven")


def test_bare_rows_and_hash_signs_can_be_data():
    read = table(",\n#,1\n\n2,3\n", comments=False, bare_rows=True)
    assert [fields for _, fields in read] == [["", ""], ["#", "1"], ["2", "3"]]


def test_a_spreadsheets_error_is_not_taken_for_a_comment():
    assert [line for line, _ in table("1,2\n#DIV/0!,3\n# a remark\n4,5\n")] == [1, 2, 4]


@pytest.mark.parametrize(("late", "value"), [("0,5", 1.125), ("0.5", 1125)])
@pytest.mark.parametrize("separator", ";\t")
def test_the_decimal_mark_is_settled_from_the_whole_table(separator, late, value):
    rows = ["0|1,125", *["0|0"] * 100_000, f"0|{late}"]
    read = table("\n".join(rows).replace("|", separator))
    assert read.number(next(iter(read))[1][1]) == value


@pytest.mark.parametrize("text", ["7\t1,125", '7,"1,125"', "0.5;1,125;0,5"])
def test_a_comma_that_nothing_settles_is_refused(text):
    with pytest.raises(InputError, match=r"1,125 may mean 1\.125 or 1125"):
        table(text).number("1,125")


def test_cells_in_the_first_column_are_no_decimal_commas():
    assert table('"0,1",1.125\n"0,2",2.125').number("1.125") == 1.125


def test_a_printed_tuple_is_one_field():
    assert [fields for _, fields in table("s,a\n(0, 1),2\n(1, 1),3")][1] == ["(0, 1)", "2"]


def test_blocks_hold_the_same_rows():
    read = table("a,b\n1,2\n3,4\n5,6\n,\n7, 8\n# no\n9,10\n11,12\n13,14")
    rows = [
        (line, list(fields))
        for lines, columns in read.blocks(2)
        for line, *fields in zip(lines, *columns, strict=True)
    ]
    assert rows == list(read) and len(rows) == 8


def test_an_endless_line_is_refused_without_reading_it_all():
    file = io.StringIO("0," * 5_000_000)
    with pytest.raises(InputError, match="Write one row a line"):
        Separated(file)
    assert file.tell() < 2_000_000


def test_an_open_quotation_mark_is_named():
    with pytest.raises(InputError, match="quotation mark"):
        list(table('a,b\n"1,2\n' + "3,4\n" * 50_000))


def test_names_stay_text_in_a_spreadsheet_and_a_terminal():
    assert as_text("=SUM(A1)") == "'=SUM(A1)"
    assert as_text("\x1b[31mred") == "\\x1b[31mred"
    assert as_text("[/x] é") == "[/x] é"
