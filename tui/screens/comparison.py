"""`qtui compare` as a screen. It returns one of the seeds, to be opened."""

from textual.app import ComposeResult

from qtui.engine.errors import located
from qtui.engine.experiments.comparison import Comparison, comparing, planned
from qtui.engine.experiments.plan import MEASURES, Plan
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.options import Count
from qtui.engine.worlds.world import World
from qtui.tui.panes.lines import Drawn
from qtui.tui.reports import comparison as report
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.run_options import methods_in, still_used
from qtui.tui.session.typed import Options, split, typed_options
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line, Part

SIZES = ("seeds", "seed", "episodes", "steps")


class ComparisonScreen(QtuiScreen[tuple[Variant, int]]):
    def __init__(self, options: ViewOptions, plan: Plan) -> None:
        super().__init__(options)
        self._plan, self._measure = plan, MEASURES[0]
        self._comparison: Comparison | None = None
        self._menu = Menu(options, "Results", self._table, headings=1)
        self._menu.styles.height = len(plan.variants) + 3

    def content(self) -> ComposeResult:
        yield Drawn(self.options, "curves", self._curves, "Compare", self._about)
        yield self._menu

    def keymap(self) -> list[Key]:
        close = Key("q escape x", self.close, "close")
        if not self._comparison:
            return [Key("enter", self._compare, "start again"), close]
        return [
            Key("v", self._next_measure, "next measure"),
            Key("enter", self._choose_seed, "open one of this variant's seeds"),
            *self._menu.keymap(),
            close,
        ]

    def warning(self) -> str:
        return next(iter(report.warnings(self._comparison)), "") if self._comparison else ""

    def on_mount(self) -> None:
        self.attempt(self._compare)

    async def _compare(self) -> None:
        self._comparison = await self.app.runner.run(comparing(self._plan))

    def _next_measure(self) -> None:
        self._measure = MEASURES[(MEASURES.index(self._measure) + 1) % len(MEASURES)]

    async def _choose_seed(self) -> None:
        seeds, variant = self._plan.seeds, self._plan.variants[self._menu.cursor]
        text = await self.prompt(f"{variant.label}, seed ({seeds[0]} to {seeds[-1]}): ")
        with located("the seed"):
            self.close((variant, Count(seeds[0], seeds[-1]).parse(text or str(seeds[0]))))

    def _table(self, width: int) -> list[Line]:
        if not self._comparison:
            return []
        return report.table(self._comparison, self._measure, width)[: 1 + len(self._plan.variants)]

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
