"""Choi's experiments: the boundaries, and each start's excess steps over life time."""

import numpy as np

from qtui.engine.experiments.reproductions.paper import UNSEEN_WORST, PaperResult, optimal_steps
from qtui.engine.experiments.reproductions.paper_cases import (
    INITS,
    LIFE_TIMES,
    LONGEST_WALK,
    SLIP_READINGS,
    WORLDS,
)
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.still import Given, still
from qtui.tui.numbers import counted, number
from qtui.tui.reports.charts import Chart, key_lines, plot_lines
from qtui.tui.reports.estimates import curve_table
from qtui.tui.text import Line, Span, beside, paragraph

NAMES = {
    "boundaries": "boundaries (Choi)",
    "probed": "probed (qtui)",
    "200": "plain, from 200",
    "0": "plain, from 0",
}
READINGS = {"other": "a failed action moves another way", "stay": "a failed action stays put"}
SETTINGS = {False: "common settings", True: "each at its best"}
LIFE_TIME_AXIS = Axis(LIFE_TIMES[0], LIFE_TIMES[-1], log=True)
EXCESS_AXIS = Axis(0.001, LONGEST_WALK, log=True)
HEIGHT = 15


def pictures(result: PaperResult) -> list[Chart]:
    return [
        _chart(result, world, slip_to, tuned)
        for world in WORLDS
        for slip_to in SLIP_READINGS
        for tuned in SETTINGS
    ]


def lines(result: PaperResult, width: int) -> list[Line]:
    seeds = " to ".join(
        dict.fromkeys(f"{end(map(len, result.scores.values())):,}" for end in (min, max))
    )
    about = (
        "The score is the greedy policy's exact mean steps to the goal, less the optimum; a walk "
        f"counts {LONGEST_WALK:,} steps at most. Life time counts probes and learning steps alike. "
        f"Each point has {seeds} seeds, and both axes are logarithmic. A few end in a loop, so "
        f"each interval allows for one more seed, {UNSEEN_WORST} times worse than the worst seen. "
        "Probed spends most of its life probing, and its gain comes from its model, which "
        "Choi's method does not keep."
    )
    shown = [*_boundary_map(result.example, width), []]
    shown += paragraph(width, about)
    for world in WORLDS:
        for slip_to in SLIP_READINGS:
            shown += [[], *_experiment(result, world, slip_to, width)]
    return shown


def _chart(result: PaperResult, world: str, slip_to: str, tuned: bool) -> Chart:
    curves = [(NAMES[init], result.curve(world, slip_to, init, tuned)) for init in INITS]
    title = f"{world}, slip-to {slip_to}: {SETTINGS[tuned]}"
    labels = "life time", "steps above the optimum"
    return Chart(title, *labels, curves, x=LIFE_TIME_AXIS, y=EXCESS_AXIS, discrete=True)


def _experiment(result: PaperResult, world: str, slip_to: str, width: int) -> list[Line]:
    optimum = f": the optimum is {number(optimal_steps(world, slip_to))} steps"
    heading = Span(f"{world}, where {READINGS[slip_to]}", palette.STRONG)
    both = {name: _chart(result, world, slip_to, tuned) for tuned, name in SETTINGS.items()}
    left, right = (
        [[Span(name.center(width // 2))], *plot_lines(chart, width // 2 - 1, HEIGHT)]
        for name, chart in both.items()
    )
    shown = [*paragraph(width, heading, optimum), *beside(left, right, width // 2)]
    shown += key_lines(both[SETTINGS[False]], width)
    points = {f"{life_time:,}": index for index, life_time in enumerate(LIFE_TIMES)}
    for name, chart in zip(("common", "tuned"), both.values(), strict=True):
        curves = [(init, curve) for init, (_, curve) in zip(INITS, chart.curves, strict=True)]
        shown += [[], *curve_table(name, curves, points)]
    return shown


def _boundary_map(prelude: Prelude, width: int) -> list[Line]:
    world, numbers = prelude.probes.world, prelude.boundaries
    moves = np.select([numbers >= 0, numbers == STRANDED], [numbers, np.inf], np.nan)
    heading = Span(f"{world.name}, seed 0: the boundaries", palette.STRONG)
    probes, stranded = counted(prelude.probes.count, "probe"), counted(prelude.stranded, "state")
    about = f" after {probes}, with {stranded} stranded{' (inf)' if prelude.stranded else ''}"
    return [
        *paragraph(width, heading, about),
        *still(world, Given(values=moves, counts_moves=True), width, widest=4),
    ]
