"""`:compare`, which is `qtui compare` as a screen. One of its seeds can then be opened."""

from functools import partial

from qtui.engine.experiments.comparison import Comparison, comparing
from qtui.engine.experiments.plan import MEASURES, planned
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.options import Count, parsed
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import Named
from qtui.tui.panes.lines import Drawn
from qtui.tui.reports import comparison as report
from qtui.tui.screens.base import QtuiScreen
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Key
from qtui.tui.screens.menu import Menu
from qtui.tui.session.run_options import methods_in, overrides, still_used
from qtui.tui.session.typed import Options, split, typed_options
from qtui.tui.session.view import ViewOptions
from qtui.tui.text import Line

SIZES = ("seeds", "seed", "episodes", "steps")


class ComparisonScreen(QtuiScreen[tuple[Variant, int]]):
    def __init__(self, options: ViewOptions, comparison: Comparison) -> None:
        super().__init__(options)
        self._comparison, self._plan, self._measure = comparison, comparison.plan, MEASURES[0]
        self._menu = Menu(options, "Results", self._table, headings=1)
        self._menu.styles.height = len(self._plan.variants) + 3
        about = report.heading(comparison).split(" · ")
        curves = Drawn(options, "curves", self._curves, "Compare", lambda: [*about])
        self.content = [curves, self._menu]

    def keymap(self) -> list[Key]:
        return [
            Key("v", self._next_measure, "next measure"),
            Key("enter", self._choose_seed, "open one of this variant's seeds"),
            *self._menu.keymap(),
            Key("q escape x", self.close, "close"),
        ]

    def warning(self) -> str:
        return next(iter(report.warnings(self._comparison)), "")

    def _next_measure(self) -> None:
        self._measure = MEASURES[(MEASURES.index(self._measure) + 1) % len(MEASURES)]

    async def _choose_seed(self) -> None:
        seeds, variant = self._plan.seeds, self._plan.variants[self._menu.cursor]
        text = await self.prompt(f"{variant.label}, seed ({seeds[0]} to {seeds[-1]}): ")
        self.close((variant, parsed("the seed", Count(seeds[0], seeds[-1]), text or seeds[0])))

    def _table(self, width: int) -> list[Line]:
        return report.table(self._comparison, self._measure, width)[: 1 + len(self._plan.variants)]

    def _curves(self, width: int, height: int) -> list[Line]:
        return report.curves(self._comparison, self._measure, width - 1, height - 1)


async def compare(debugger: Debugger, text: str) -> None:
    comparison = await debugger.app.runner.run(_compared(debugger.workspace.first, Named(text)))
    variant, seed = await debugger.open(ComparisonScreen(debugger.options, comparison))
    await debugger.start(partial(Run, variant.world, variant.settings_of(seed)), same_map=True)
    debugger.say(f"{variant.label}, seed {seed}: the very run that was measured")


def _compared(run: Timeline, text: str) -> Job[Comparison]:
    """What was typed, over those of the run's own settings that some variant uses."""
    world, present = run.world, overrides(run.world, run.settings)
    typed = typed_options(split(text))
    sizes = {name: parsed(name, Count(), typed.pop(name)) for name in typed.keys() & SIZES}
    kept: Options = {}
    for variant in variants_of(world, methods_in(present) | typed):
        kept |= still_used(present, variant.settings)
    kept.pop("seed", None)
    return comparing(planned(variants_of(world, kept | typed), measure=MEASURES, **sizes))
