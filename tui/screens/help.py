"""Help, made from the tables of keys and commands themselves."""

from qtui.engine.runs.conditions import NAMES
from qtui.tui import palette
from qtui.tui.drawing.rule import rule
from qtui.tui.panes import grid
from qtui.tui.screens.debugger.commands import COMMANDS
from qtui.tui.screens.debugger.keys import GROUPS
from qtui.tui.text import Line, Span, beside, joined, line, wrapped
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import cursor_keys
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Pane

COLUMN = 40


class HelpText(Pane):
    first = 0

    def scroll(self, lines: int) -> None:
        self.first = max(0, self.first + lines)

    def draw(self, width: int, height: int) -> list[Line]:
        lines = [*_keys(width), *_commands(width), [], *_signs(width)]
        self.first = max(0, min(self.first, len(lines) - height + 1))
        more = "more below" if self.first + height - 1 < len(lines) else ""
        return [rule("Help", [more], width), *lines[self.first : self.first + height - 1]]


class Help(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.text.scroll(by)),
        Key("space", "more", lambda page: page.text.scroll(page.app.size.height - 3)),
        Key("arrows", "scroll", lambda page: None),
        Key("q escape ? enter f1", "close", Page.close),
    )

    def __init__(self) -> None:
        self.text = HelpText()
        super().__init__({"text": self.text})


def _keys(width: int) -> list[Line]:
    blocks = [
        [
            [Span(title, palette.STRONG)],
            *(line(Span(f"{k.label:>9} ", palette.KEY), k.does) for k in keys if k.does),
        ]
        for title, keys in GROUPS.items()
    ]
    columns: list[list[Line]] = [[] for _ in range(min(3, max(1, width // COLUMN)))]
    for index, block in enumerate(blocks):
        columns[index * len(columns) // len(blocks)] += block
    lines: list[Line] = []
    for index, column in enumerate(columns):
        lines = beside(lines, column, index * COLUMN) if index else column
    return [*lines, []]


def _commands(width: int) -> list[Line]:
    lines = [line(Span("Commands", palette.STRONG), ": Tab completes, and up and down recall")]
    for name, command in COMMANDS.items():
        text = line(
            Span(f" :{name} ", palette.KEY), f"{command.arguments:<{21 - len(name)}}", command.does
        )
        lines += wrapped(text, width, indent=24)
    names = line(
        Span("Conditions", palette.STRONG), " use and, or, not, abs(), in [a, b], and the names "
    )
    return [*lines, [], *wrapped(line(names, ", ".join(NAMES)), width, indent=1)]


def _signs(width: int) -> list[Line]:
    marks = {
        grid.AGENT: "the agent, at s′",
        grid.UPDATED: "s, being updated",
        grid.BOOTSTRAPPED: "bootstrapped from",
        grid.FURTHER: "updated too",
        grid.PICKED: "picked",
        grid.TRAIL: "its trail",
        grid.BREAKPOINT: "a breakpoint",
    }
    signs = [
        line(Span(f"{m.left}7{m.right}", m.style), f" {meaning}") for m, meaning in marks.items()
    ]
    signs += [line(text) for text in ("G goal", "H hole", "~ cliff", "░ wall", "! stranded")]
    table = [
        line(Span("reversed", f"reverse {palette.UPDATED}"), " is updated"),
        line(Span("underlined", f"underline {palette.BOOTSTRAP}"), " is bootstrapped from"),
        line("* is greedy, k is the boundary"),
    ]
    return [
        *wrapped(line(Span("In the grid: ", palette.STRONG), joined(", ", signs)), width, indent=1),
        *wrapped(
            line(Span("In the table: ", palette.STRONG), joined(", ", table)), width, indent=1
        ),
    ]
