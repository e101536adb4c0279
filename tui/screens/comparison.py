"""`qtui compare` as a screen. It returns one of the seeds, to be opened."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from qtui.engine.errors import located
from qtui.engine.experiments.comparison import Comparison, comparing, planned
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.options import Count
from qtui.engine.worlds.world import World
from qtui.tui.panes.lines import Drawn
from qtui.tui.reports import comparison as report
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.foot import Hint
from qtui.tui.screens.menu import Menu
from qtui.tui.session.run_options import methods_in, still_used
from qtui.tui.session.typed import Options, split, typed_options
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part

SIZES = ("seeds", "seed", "episodes", "steps")


class ComparisonScreen(QtuiScreen[tuple[Variant, int]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "next_measure", "next measure"),
        Binding("enter", "choose_seed", "open one of this variant's seeds", priority=True),
        Binding("q,escape,x", "close", "close"),
    ]

    def __init__(self, options: ViewOptions, plan: Plan) -> None:
        super().__init__(options)
        self._plan, self._measure = plan, MEASURES[0]
        self._comparison: Comparison | None = None
        self._heading, self._menu = Static(), Menu()

    def content(self) -> ComposeResult:
        yield Drawn(self.options, "curves", self._curves, "Compare", self._about)
        yield self._heading
        yield self._menu

    def hints(self) -> list[Hint]:
        return super().hints() if self._comparison else [("enter", "start again"), ("q", "close")]

    def warning(self) -> str:
        return next(iter(report.warnings(self._comparison)), "") if self._comparison else ""

    def on_mount(self) -> None:
        self._compare()

    def on_resize(self) -> None:
        self._tabulate()

    def action_next_measure(self) -> None:
        self._measure = MEASURES[(MEASURES.index(self._measure) + 1) % len(MEASURES)]
        self._tabulate()

    def action_choose_seed(self) -> None:
        seeds, variant = self._plan.seeds, self._plan.variants[self._menu.highlighted or 0]

        def choose(text: str) -> None:
            with located("the seed"):
                self.dismiss((variant, Count(seeds[0], seeds[-1]).parse(text or str(seeds[0]))))

        if self._comparison:
            self.prompt(f"{variant.label}, seed ({seeds[0]} to {seeds[-1]}): ", choose)
        else:
            self._compare()

    def _compare(self) -> None:
        def show(comparison: Comparison) -> None:
            self._comparison = comparison
            self._tabulate()

        self.do(comparing(self._plan), show)

    def _tabulate(self) -> None:
        if self._comparison:
            width = self.size.width - 2
            heading, *rows = report.table(self._comparison, self._measure, width)
            self._heading.update(self.text(heading))
            self._menu.show(map(self.text, rows[: len(self._plan.variants)]))

    def _about(self) -> list[Part]:
        return [*report.heading(self._comparison).split(" · ")] if self._comparison else []

    def _curves(self, width: int, height: int) -> list[Line]:
        if not self._comparison:
            return []
        return report.curves(self._comparison, self._measure, width - 1, height - 1)


def typed_plan(world: World, present: Options, text: str) -> Plan:
    """What was typed, over those of the run's own settings that some variant uses."""
    typed, sizes = typed_options(split(text)), {}
    for name in typed.keys() & SIZES:
        with located(name):
            sizes[name] = Count().parse(str(typed.pop(name)))
    kept: Options = {}
    for variant in variants_of(world, methods_in(present) | typed):
        kept |= still_used(present, variant.settings)
    kept.pop("seed", None)
    return planned(variants_of(world, kept | typed), measure=MEASURES, **sizes)
