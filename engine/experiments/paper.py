"""Choi's two experiments: Speedup Q-learning against plain Q-learning, over life time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.claims import Claim
from qtui.engine.experiments.estimates import Curve, Estimate, curve_of, difference, estimate
from qtui.engine.experiments.lives import (
    LIFE_TIMES,
    LIVES,
    SLIP_READINGS,
    WORLDS,
    Life,
    Tuning,
    living,
    world_of,
)
from qtui.engine.experiments.threads import results_of
from qtui.engine.experiments.tuning import stored_tunings
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.start import start
from qtui.engine.speedup.prelude import Prelude

SEEDS = 10
SOURCE = "Choi"


@dataclass(frozen=True, eq=False)
class PaperResult:
    scores: Mapping[tuple[Life, bool], Floats]  # each seed's, by life and whether it was tuned
    tunings: Mapping[Life, Tuning]

    @property
    def example(self) -> Prelude:
        """The boundaries that the first run found."""
        life = LIVES[0]
        _, prelude = start(world_of(life.world, life.slip_to), life.settings(None))
        assert prelude
        return prelude

    def excess(self, world: str, slip_to: str, init: str, tuned: bool) -> Floats:
        """[seed, life time]: the mean steps to the goal, less the optimal policy's."""
        lives = (Life(world, slip_to, init, life_time) for life_time in LIFE_TIMES)
        scores = np.transpose([self.scores[life, tuned] for life in lives])
        return scores - optimal_steps(world, slip_to)

    def curve(self, world: str, slip_to: str, init: str, tuned: bool) -> Curve:
        return curve_of(np.array(LIFE_TIMES, float), self.excess(world, slip_to, init, tuned))

    @property
    def claims(self) -> list[Claim]:
        faster = [self._faster(world, slip_to) for world in WORLDS for slip_to in SLIP_READINGS]
        never = "Speedup Q-learning is never worse than Q-learning"
        beyond = "With all starts tuned, probed"
        return [
            *faster,
            self._always(SOURCE, f"{never}.", WORLDS, "boundaries", "200", tuned=False),
            self._always(SOURCE, f"{never}, with both tuned.", WORLDS, "boundaries", "200"),
            self._always(
                "qtui",
                f"{beyond} is no worse than boundaries on paper-1.",
                WORLDS[:1],
                "probed",
                "boundaries",
            ),
            self._always(
                "qtui",
                f"{beyond} has at most half the excess steps of boundaries on paper-2.",
                WORLDS[1:],
                "probed",
                "boundaries",
                halved=True,
            ),
        ]

    def summary(self) -> dict[str, object]:
        rows = []
        for (life, tuned), scores in self.scores.items():
            settings, score = life.settings(self.tunings[life] if tuned else None), estimate(scores)
            rows.append(
                life._asdict()
                | {"tuned": tuned, "steps": score.mean, "margin": score.margin}
                | {"optimal": optimal_steps(life.world, life.slip_to), "seeds": len(scores)}
                | {"alpha": settings.alpha, "tau": settings.tau}
                | {"probes": life.probes, "learning_steps": life.learning_steps}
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
            difference(plain, speedup),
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
        """That a start's excess is below its rival's, or half of that, in the weakest case."""
        share = 0.5 if halved else 1.0
        cases: dict[str, Estimate] = {}
        for world in worlds:
            for slip_to in SLIP_READINGS:
                own, other = (self.excess(world, slip_to, each, tuned) for each in (init, rival))
                for index, life_time in enumerate(LIFE_TIMES):
                    where = f"{world}, {slip_to}, life time {life_time:,}"
                    cases[where] = difference(share * other[:, index], own[:, index])
        # One case of many may fail by chance, so a failure must show in a wider interval.
        wide = {where: case.widened(len(cases)) for where, case in cases.items()}
        where = min(wide, key=lambda each: wide[each].high)
        if wide[where].high < 0:
            measured = wide[where]
        else:
            where = min(cases, key=lambda each: cases[each].low)
            measured = wide[where] if cases[where].high < 0 else cases[where]
        whose = f"half of the excess from {rival}" if halved else f"the excess from {rival}"
        measure = f"{whose} less that from {init}, in the weakest of {len(cases)} cases ({where})"
        return Claim(source, says, measure, measured)


def reproducing(
    seeds: int = SEEDS, threads: int | None = None, tunings: Mapping[Life, Tuning] | None = None
) -> Job[PaperResult]:
    """Scores are always computed afresh. Only the tunings are stored."""
    tunings = tunings or stored_tunings()
    cases = [(life, tuned) for life in LIVES for tuned in (False, True)]
    jobs = [living(life, tunings[life] if tuned else None, range(seeds)) for life, tuned in cases]
    scores = yield from results_of(jobs, threads)
    return PaperResult(dict(zip(cases, scores, strict=True)), tunings)


@cache
def optimal_steps(name: str, slip_to: str) -> float:
    """Each step costs 1, so this is the optimal cost."""
    world = world_of(name, slip_to)
    return world.convert(solve(world).start_value)
