"""The differ, checked by a terminal emulator that knows nothing of it."""

import pyte
from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment
from rich.style import Style
from textual._compositor import LayoutUpdate
from textual.geometry import Region
from textual.strip import Strip

from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.terminal.frame import Frame
from qtui.tui.text import Span, charset

WIDTH, HEIGHT = 24, 2
STYLES = ["none", "bold", "#102030", "reverse #102030", "bold #ffffff on #102030", "underline"]
segments = st.tuples(st.text("ab  한─", max_size=8), st.sampled_from(STYLES))
frames = st.lists(st.lists(segments, max_size=6), min_size=HEIGHT, max_size=HEIGHT)


def strips(rows):
    made = (Strip([Segment(text, Style.parse(style)) for text, style in row]) for row in rows)
    return [strip.adjust_cell_length(WIDTH) for strip in made]


def changes(frame, rows, colours=TRUE_COLOUR, ascii_only=False):
    update = LayoutUpdate([[strip] for strip in strips(rows)], Region(0, 0, WIDTH, HEIGHT))
    with charset.set_to(is_ascii=ascii_only):
        frame.take(update, colours)
    return frame.changes()


def seen(text):
    screen = pyte.Screen(WIDTH + 1, HEIGHT)
    pyte.Stream(screen).feed(text)
    cells = (screen.buffer[y][x] for y in range(HEIGHT) for x in range(WIDTH))
    is_blank = lambda c: c.data == " " and not (c.reverse or c.underscore)  # noqa: E731
    return [c.bg if is_blank(c) else c for c in cells]


@given(st.lists(frames, min_size=1, max_size=4))
def test_the_changes_add_up_to_what_rich_would_draw(sequence):
    frame = Frame()
    sent = "".join(changes(frame, rows) for rows in sequence)
    rows = (
        "".join((s.style or Style()).render(s.text) for s in row) for row in strips(sequence[-1])
    )
    assert seen(sent) == seen("\r\n".join(rows))
    assert changes(frame, sequence[-1]) == ""


def test_one_changed_cell_costs_a_jump_and_the_cell():
    frame = Frame()
    changes(frame, [[("step 10", "none")], []])
    assert changes(frame, [[("step 11", "none")], []]) == "\x1b[1;7H1"


def test_merging_keeps_a_background_behind_spaces():
    row = [("a", "none"), ("  ", "on red"), (" ", "none"), ("b", "bold"), (" ", "none")]
    changes(frame := Frame(), [row, []])
    (spans,) = frame.lines(Region(0, 0, 6, 1))
    assert spans == [Span("a"), Span("  ", "on color(1)"), Span(" "), Span("b ", "bold")]


def test_any_widget_is_sent_in_ascii_and_without_escapes_and_keeps_its_columns():
    text = changes(Frame(), [[("╭─α한▼x", "none")], [("\x1b[2Jx", "none")]], ascii_only=True)
    assert text.removeprefix("\x1b[0m\x1b[H\x1b[2J") == "\x1b[1;1H+-a??vx\x1b[2;1H?[2Jx"


def test_with_no_colours_a_cursor_that_is_only_a_background_is_reversed():
    assert "\x1b[7mx" in changes(Frame(), [[("x", "white on blue")], []], colours=0)
