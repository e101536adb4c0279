"""`qtui compare` as a screen, from which any one seed can be opened."""

from typing import TYPE_CHECKING

from qtui.engine.errors import located
from qtui.engine.experiments.comparison import Comparison, comparing, planned
from qtui.engine.experiments.plan import MEASURES
from qtui.engine.experiments.variants import variants_of
from qtui.engine.options import Count
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.run import Run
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
        self._debugger, self._typed = debugger, typed_options(split(text))
        self._sizes = {}
        for name in self._typed.keys() & SIZES:
            with located(name):
                self._sizes[name] = Count().parse(str(self._typed.pop(name)))
        self._present = runs.present_options(debugger)
        self._comparison: Comparison | None = None
        self._measure, self._chosen = MEASURES[0], 0
        super().__init__({"report": Drawn(self._draw)})

    def on_open(self) -> None:
        self.do(self._comparing(), self._show)

    def move(self, by: int) -> None:
        if self._comparison:
            self._chosen = max(0, min(self._chosen + by, len(self._comparison.results) - 1))

    def next_measure(self) -> None:
        self._measure = MEASURES[(MEASURES.index(self._measure) + 1) % len(MEASURES)]

    def ask_for_seed(self) -> None:
        if not self._comparison:
            return
        plan = self._comparison.plan
        variant = plan.variants[self._chosen]

        def open_seed(text: str) -> None:
            with located("the seed"):
                seed = Count(plan.seeds[0], plan.seeds[-1]).parse(text or str(plan.seeds[0]))
            self.close()
            said = f"{variant.label}, seed {seed}: the very run that was measured"
            runs.start(
                self._debugger, lambda: [Run(variant.world, variant.settings_of(seed))], said
            )

        self.prompt = Prompt(
            f"{variant.label}, seed ({plan.seeds[0]} to {plan.seeds[-1]}): ", open_seed
        )

    def standing_message(self) -> Line:
        warnings = report.warnings(self._comparison) if self._comparison else []
        return [Span(warnings[0], palette.ALERT)] if warnings else []

    def _comparing(self) -> Job[Comparison]:
        yield Progress("comparing")
        world = self._debugger.scene.world
        kept: Options = {}
        for variant in variants_of(world, methods_in(self._present) | self._typed):
            kept |= still_used(self._present, variant.settings)
        kept.pop("seed", None)
        plan = planned(variants_of(world, kept | self._typed), greedy_curve=True, **self._sizes)
        return (yield from comparing(plan))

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
