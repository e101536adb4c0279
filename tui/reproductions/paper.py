"""Choi's two experiments: Speedup Q-learning against plain Q-learning, over life time."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product, zip_longest
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.estimates import Curve, curve_of, point_of
from qtui.engine.experiments.threads import results_of
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.start import start
from qtui.engine.speedup.probes import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.still import Given, still
from qtui.tui.numbers import counted, number
from qtui.tui.reports.charts import Chart, key_lines, plot_lines
from qtui.tui.reports.estimates import curve_table
from qtui.tui.reproductions.claims import Claim, claim_of_all
from qtui.tui.reproductions.paper_cases import (
    CASES,
    INITS,
    LIFE_TIMES,
    LONGEST_WALK,
    SLIP_READINGS,
    WORLDS,
    Case,
    Tuning,
    stored_tunings,
    world_of,
)
from qtui.tui.text import Line, Span, beside, paragraph

SEEDS = 40
SOURCE = "Choi"
# In some cases one seed in a hundred ends in a loop, and scores many times worse than the rest.
# These seeds may hold none, so each interval allows for one this many times worse than their worst.
UNSEEN_WORST = 10
SETTINGS = {False: "common settings", True: "each at its best"}
LIFE_TIME_AXIS = Axis(LIFE_TIMES[0], LIFE_TIMES[-1], log=True)
EXCESS_AXIS = Axis(0.001, LONGEST_WALK, log=True)
HEIGHT = 15
ABOUT = (
    "The score is the greedy policy's exact mean steps to the goal, less the optimum; a walk "
    f"counts {LONGEST_WALK:,} steps at most. Life time counts probes and learning steps alike. "
    "Each point has {seeds} seeds, and both axes are logarithmic. A few end in a loop, so "
    f"each interval allows for one more seed, {UNSEEN_WORST} times worse than the worst seen. "
    "Probed spends most of its life probing, and its gain comes from its model, which "
    "Choi's method does not keep."
)


class PaperResult(NamedTuple):
    scores: Mapping[tuple[Case, bool], Floats]  # each seed's, by case and whether it was tuned
    tunings: Mapping[Case, Tuning]

    def excess(self, world: str, slip_to: str, init: str, tuned: bool) -> Floats:
        """[seed, life time]: the mean steps to the goal, less the optimum. NaN if not run."""
        columns = (self.scores[Case(world, slip_to, init, each), tuned] for each in LIFE_TIMES)
        scores: Floats = np.array(list(zip_longest(*columns, fillvalue=np.nan)))
        return scores - optimal_steps(world, slip_to)

    @property
    def claims(self) -> list[Claim]:
        faster = []
        measure = "steps that it saves over Q-learning from 200, on average over the life times"
        for world, slip_to in product(WORLDS, SLIP_READINGS):
            says = f"Speedup Q-learning converges faster on {world} (--slip-to {slip_to})."
            means = (self.excess(world, slip_to, i, False).mean(1) for i in ("200", "boundaries"))
            faster.append(Claim(SOURCE, says, measure, _saving(*means).at(0)))
        never = "Speedup Q-learning is never worse than Q-learning"
        level = "With all starts tuned, probed is no worse than boundaries on paper-1."
        half = "With all starts tuned, probed has at most half the excess steps of boundaries"
        half += " on paper-2."
        choi, ours = (WORLDS, "boundaries", "200"), ("probed", "boundaries")
        return [
            *faster,
            claim_of_all(SOURCE, f"{never}.", *self._savings(*choi, tuned=False)),
            claim_of_all(SOURCE, f"{never}, with both tuned.", *self._savings(*choi)),
            claim_of_all("qtui", level, *self._savings(["paper-1"], *ours)),
            claim_of_all("qtui", half, *self._savings(["paper-2"], *ours, share=0.5)),
        ]

    def pictures(self) -> list[Chart]:
        return [self._chart(*each) for each in product(WORLDS, SLIP_READINGS, SETTINGS)]

    def lines(self, width: int) -> list[Line]:
        counts = [len(each) for each in self.scores.values()]
        seeds = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        shown = [*_boundary_map(width), [], *paragraph(width, ABOUT.format(seeds=seeds))]
        for world, slip_to in product(WORLDS, SLIP_READINGS):
            shown += [[], *self._experiment(world, slip_to, width)]
        return shown

    def summary(self) -> dict[str, object]:
        rows = []
        for (case, tuned), scores in self.scores.items():
            settings = case.settings(self.tunings[case] if tuned else None)
            optimal = optimal_steps(case.world, case.slip_to)
            excess = excess_curve(np.zeros(1), scores[:, None] - optimal).at(0)
            rows.append(
                case._asdict()
                | {"tuned": tuned, "steps": optimal + excess.mean, "margin": excess.margin}
                | {"low": optimal + excess.low, "high": optimal + excess.high}
                | {"median": np.median(scores), "optimal": optimal, "seeds": len(scores)}
                | {"alpha": settings.alpha, "tau": settings.tau}
                | {"probes": case.probes, "learning_steps": case.learning_steps}
            )
        return {"rows": rows}

    def _chart(self, world: str, slip_to: str, tuned: bool) -> Chart:
        x = np.array(LIFE_TIMES, float)
        curves = [(INITS[i], excess_curve(x, self.excess(world, slip_to, i, tuned))) for i in INITS]
        title = f"{world}, slip-to {slip_to}: {SETTINGS[tuned]}"
        labels = "life time", "steps above the optimum"
        return Chart(title, *labels, curves, x=LIFE_TIME_AXIS, y=EXCESS_AXIS, discrete=True)

    def _experiment(self, world: str, slip_to: str, width: int) -> list[Line]:
        optimum = f": the optimum is {number(optimal_steps(world, slip_to))} steps"
        heading = Span(f"{world}, where {SLIP_READINGS[slip_to]}", palette.STRONG)
        both = {name: self._chart(world, slip_to, tuned) for tuned, name in SETTINGS.items()}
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

    def _savings(
        self, worlds: Iterable[str], init: str, rival: str, tuned: bool = True, share: float = 1.0
    ) -> tuple[str, dict[str, Curve]]:
        """What is measured and, in every case, a share of a rival's excess less a start's own."""
        cases = {}
        for world, slip_to in product(worlds, SLIP_READINGS):
            own, other = (self.excess(world, slip_to, each, tuned) for each in (init, rival))
            for index, life_time in enumerate(LIFE_TIMES):
                where = f"{world}, {slip_to}, life time {life_time:,}"
                cases[where] = _saving(share * other[:, index], own[:, index])
        return f"{'half of ' * (share == 0.5)}the excess from {rival} less that from {init}", cases


def reproducing(
    seeds: int | None = None, threads: int | None = None, tunings: dict[Case, Tuning] | None = None
) -> Job[PaperResult]:
    """Scores are always computed afresh. Only the tunings are stored."""
    tunings = tunings or stored_tunings()
    # Probing holds the GIL, so the starts take turns: one thread learns while another probes.
    queue = sorted(CASES, key=lambda case: -case.life_time)
    jobs = [case.scoring([None, tunings[case]], range(seeds or seeds_of(case))) for case in queue]
    both = dict(zip(queue, (yield from results_of(jobs, threads)), strict=True))
    scores = {(case, tuned): both[case][int(tuned)] for case in CASES for tuned in (False, True)}
    return PaperResult(scores, tunings)


def seeds_of(case: Case) -> int:
    """More where a claim is a close call: at the start, and where Q-learning catches up."""
    if case.life_time == LIFE_TIMES[0]:
        return 3 * SEEDS
    catches_up = case._replace(init="200") == Case("paper-2", "stay", "200", LIFE_TIMES[-1])
    return 2 * SEEDS if catches_up and case.init in ("boundaries", "200") else SEEDS


def excess_curve(x: Floats, excess: Floats) -> Curve:
    """`excess` is [seed, point]."""
    return curve_of(x, excess).within((0.0, _worst(excess)))


def _saving(rival: Floats, own: Floats) -> Curve:
    both = np.isfinite(rival - own)
    rival, own = rival[both], own[both]
    return point_of(rival - own).within((-_worst(own), _worst(rival)))


def _worst(excess: Floats) -> Floats:
    return np.asarray(np.minimum(UNSEEN_WORST * np.nanmax(excess, axis=0), LONGEST_WALK))


@cache
def optimal_steps(name: str, slip_to: str) -> float:
    """Each step costs 1, so this is the optimal cost."""
    world = world_of(name, slip_to)
    return world.convert(solve(world).start_value)


def _boundary_map(width: int) -> list[Line]:
    """The boundaries that the first run found."""
    world = world_of(CASES[0].world, CASES[0].slip_to)
    _, prelude = start(world, CASES[0].settings(None))
    assert prelude
    numbers = prelude.boundaries
    moves = np.select([numbers >= 0, numbers == STRANDED], [numbers, np.inf], np.nan)
    heading = Span(f"{world.name}, seed 0: the boundaries", palette.STRONG)
    probes, stranded = counted(prelude.probes.count, "probe"), counted(prelude.stranded, "state")
    about = f" after {probes}, with {stranded} stranded{' (inf)' if prelude.stranded else ''}"
    drawn = still(world, Given(values=moves, counts_moves=True), width, widest=4)
    return [*paragraph(width, heading, about), *drawn]
