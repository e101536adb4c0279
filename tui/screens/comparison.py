"""`qtui compare` as a screen, from which any one seed can be opened."""

from typing import TYPE_CHECKING

from qtui.engine.errors import located
from qtui.engine.experiments.comparison import Comparison, comparing, planned
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.variants import variants_of
from qtui.engine.options import Count
from qtui.engine.runs.run import Run
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.rule import rule
from qtui.tui.reports import comparison as report
from qtui.tui.screens.debugger import runs
from qtui.tui.session.setups import Options, methods_in, split, still_used, typed_options
from qtui.tui.text import Line, Span, line
from qtui.tui.widgets.keys import Key
from qtui.tui.widgets.menu import cursor_keys
from qtui.tui.widgets.page import Page
from qtui.tui.widgets.pane import Drawn
from qtui.tui.widgets.prompt import Prompt

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

SIZES = ("seeds", "seed", "episodes", "steps")


class ComparisonScreen(Page):
    KEYS = (
        *cursor_keys(lambda page, by: page.move(by)),
        Key("v", "next measure", lambda page: page.next_measure()),
        Key("arrows", "choose a variant", lambda page: None),
        Key("enter", "open one of its seeds", lambda page: page.ask_for_seed()),
        Key("q escape x", "close", Page.close),
    )

    def __init__(self, debugger: "Debugger", text: str) -> None:
        self._debugger = debugger
        self._plan = _plan(debugger.view.world, runs.present_options(debugger), text)
        self._comparison: Comparison | None = None
        self._measure, self._chosen = MEASURES[0], 0
        super().__init__({"report": Drawn(self._draw)})

    def on_open(self) -> None:
        self.do(comparing(self._plan), self._show)

    def move(self, by: int) -> None:
        if self._comparison:
            self._chosen = max(0, min(self._chosen + by, len(self._comparison.results) - 1))

    def next_measure(self) -> None:
        self._measure = MEASURES[(MEASURES.index(self._measure) + 1) % len(MEASURES)]

    def ask_for_seed(self) -> None:
        debugger, seeds, variant = (
            self._debugger,
            self._plan.seeds,
            self._plan.variants[self._chosen],
        )

        def open_seed(text: str) -> None:
            with located("the seed"):
                seed = Count(seeds[0], seeds[-1]).parse(text or str(seeds[0]))
            said = f"{variant.label}, seed {seed}: the very run that was measured"
            runs.start(
                debugger,
                lambda: [Run(variant.world, variant.settings_of(seed))],
                lambda: debugger.say(said),
                same_map=True,
            )

        if self._comparison:
            self.prompt = Prompt(f"{variant.label}, seed ({seeds[0]} to {seeds[-1]}): ", open_seed)
        else:
            self.on_open()

    def key_hints(self) -> list[tuple[str, str]]:
        return (
            super().key_hints() if self._comparison else [("enter", "start again"), ("q", "close")]
        )

    def standing_message(self) -> Line:
        warnings = report.warnings(self._comparison) if self._comparison else []
        return [Span(warnings[0], palette.ALERT)] if warnings else []

    def _show(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def _draw(self, width: int, height: int) -> list[Line]:
        comparison, ascii_only = self._comparison, self.app.ascii_only
        if not comparison:
            return [rule("Compare", [], width)]
        header, *rows = report.table(comparison, self._measure, width - 2, ascii_only)
        first = max(0, self._chosen - height // 3 + 1)
        cursor = Span("▸", f"reverse {palette.KEY}")
        rows = [line(cursor if i == self._chosen else " ", " ", row) for i, row in enumerate(rows)]
        table = [line("  ", header), *rows[first : first + height // 3]]
        curves = report.curves(
            comparison, self._measure, width - 1, height - len(table) - 2, ascii_only
        )
        title = rule(
            "Compare", [*report.heading(comparison).split(" · ")], width, ascii_only=ascii_only
        )
        return [title, *curves, [], *table]


def _plan(world: World, present: Options, text: str) -> Plan:
    """What was typed, over those of the run's own settings that some variant uses."""
    typed, sizes = typed_options(split(text)), {}
    for name in typed.keys() & SIZES:
        with located(name):
            sizes[name] = Count().parse(str(typed.pop(name)))
    kept: Options = {}
    for variant in variants_of(world, methods_in(present) | typed):
        kept |= still_used(present, variant.settings)
    kept.pop("seed", None)
    return planned(variants_of(world, kept | typed), greedy_curve=True, **sizes)
