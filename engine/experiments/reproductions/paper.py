"""Choi's two experiments: Speedup Q-learning against plain Q-learning, over life time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.estimates import Curve, curve_of, point_of
from qtui.engine.experiments.reproductions.claims import Claim, claim_of_all
from qtui.engine.experiments.reproductions.paper_cases import (
    CASES,
    LIFE_TIMES,
    LONGEST_WALK,
    SLIP_READINGS,
    WORLDS,
    Case,
    Tuning,
    world_of,
)
from qtui.engine.experiments.reproductions.tuning import stored_tunings
from qtui.engine.experiments.threads import results_of
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.start import start
from qtui.engine.speedup.prelude import Prelude

SEEDS = 40
SOURCE = "Choi"
# In some cases one seed in a hundred ends in a loop, and scores many times worse than the rest.
# These seeds may hold none, so each interval allows for one this many times worse than their worst.
UNSEEN_WORST = 10


@dataclass(frozen=True, eq=False)
class PaperResult:
    scores: Mapping[tuple[Case, bool], Floats]  # each seed's, by case and whether it was tuned
    tunings: Mapping[Case, Tuning]

    @property
    def example(self) -> Prelude:
        """The boundaries that the first run found."""
        case = CASES[0]
        _, prelude = start(world_of(case.world, case.slip_to), case.settings(None))
        assert prelude
        return prelude

    def excess(self, world: str, slip_to: str, init: str, tuned: bool) -> Floats:
        """[seed, life time]: the mean steps to the goal, less the optimum. NaN if not run."""
        columns = (self.scores[Case(world, slip_to, init, each), tuned] for each in LIFE_TIMES)
        scores: Floats = np.array(list(zip_longest(*columns, fillvalue=np.nan)))
        return scores - optimal_steps(world, slip_to)

    def curve(self, world: str, slip_to: str, init: str, tuned: bool) -> Curve:
        return excess_curve(np.array(LIFE_TIMES, float), self.excess(world, slip_to, init, tuned))

    @property
    def claims(self) -> list[Claim]:
        faster = [self._faster(world, slip_to) for world in WORLDS for slip_to in SLIP_READINGS]
        never = "Speedup Q-learning is never worse than Q-learning"
        level = "With all starts tuned, probed is no worse than boundaries on paper-1."
        half = "With all starts tuned, probed has at most half the excess steps of boundaries"
        choi, ours = ("boundaries", "200"), ("probed", "boundaries")
        return [
            *faster,
            self._always(SOURCE, f"{never}.", WORLDS, *choi, tuned=False),
            self._always(SOURCE, f"{never}, with both tuned.", WORLDS, *choi),
            self._always("qtui", level, WORLDS[:1], *ours),
            self._always("qtui", f"{half} on paper-2.", WORLDS[1:], *ours, halved=True),
        ]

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

    def _faster(self, world: str, slip_to: str) -> Claim:
        plain, speedup = (
            self.excess(world, slip_to, init, tuned=False).mean(axis=1)
            for init in ("200", "boundaries")
        )
        return Claim(
            SOURCE,
            f"Speedup Q-learning converges faster on {world} (--slip-to {slip_to}).",
            "steps that it saves over Q-learning from 200, on average over the life times",
            _saving(plain, speedup).at(0),
        )

    def _always(
        self,
        source: str,
        says: str,
        worlds: Iterable[str],
        init: str,
        rival: str,
        *,
        tuned: bool = True,
        halved: bool = False,
    ) -> Claim:
        """That a start's excess is below its rival's, or half of that, in every case."""
        share, cases = 0.5 if halved else 1.0, {}
        for world in worlds:
            for slip_to in SLIP_READINGS:
                own, other = (self.excess(world, slip_to, each, tuned) for each in (init, rival))
                for index, life_time in enumerate(LIFE_TIMES):
                    where = f"{world}, {slip_to}, life time {life_time:,}"
                    cases[where] = _saving(share * other[:, index], own[:, index])
        whose = f"half of the excess from {rival}" if halved else f"the excess from {rival}"
        return claim_of_all(source, says, f"{whose} less that from {init}", cases)


def reproducing(
    seeds: int | None = None,
    threads: int | None = None,
    tunings: Mapping[Case, Tuning] | None = None,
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
