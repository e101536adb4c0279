from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from qtui.tui.text import (
    Span,
    charset,
    columns,
    joined,
    padded,
    paragraph,
    plain,
    printable,
    spelled,
    spelled_text,
    width_of,
)

LINES = st.lists(st.builds(Span, st.text("ab 미로α", max_size=12)), max_size=5)


def test_escapes_and_direction_marks_are_defused_and_markup_is_left_as_text():
    assert printable("\x1b[2J\x9b\u202e[bold]미로\n") == "?[2J??[bold]미로?"


def test_ascii_spells_the_notation_out():
    with charset.set_to(is_ascii=True):
        text = spelled_text("Q ← Q + α × (r + γ·Q₂(s′) − Q) ≥ ε 미")
    assert text == "Q <- Q + alpha * (r + gamma.Q2(s') - Q) >= eps ??"


@given(st.text(st.characters()))
def test_ascii_is_printable_and_7_bit(text):
    with charset.set_to(is_ascii=True):
        shown = plain(spelled([Span(text)]))
    assert shown.isascii() and shown.isprintable()


@given(LINES, st.integers(0, 30))
def test_a_padded_line_has_exactly_its_width(spans, width):
    assert width_of(padded(spans, width)) == width


@given(LINES, st.integers(4, 30), st.integers(0, 12))
def test_wrapping_fits_and_loses_nothing(spans, width, indent):
    lines = paragraph(width, spans, indent=indent)
    assert max(map(width_of, lines)) <= width
    assert "".join(map(plain, lines)).replace(" ", "") == plain(spans).replace(" ", "")


def test_wrapping_breaks_at_spaces_and_not_between_spans():
    spans = [Span("best is ("), Span("left", "bold"), Span(") here")]
    assert [plain(each) for each in paragraph(13, spans, indent=2)] == ["best is", "  (left) here"]


def test_a_percentage_is_not_broken_from_its_sign():
    assert [plain(each) for each in paragraph(15, "up 0 %, left 0 %")] == ["up 0 %, left", "0 %"]


def test_columns_line_up_with_wide_characters():
    rows = [plain(row) for row in columns([("미로", "1"), ("a", "200")], "<>")]
    assert rows == ["미로    1", "a     200"] and cell_len(rows[0]) == cell_len(rows[1])


def test_joining_skips_empty_parts():
    assert plain(joined(", ", ["a", "", [], Span("b")])) == "a, b"
