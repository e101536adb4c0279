"""Runs that differ only in their seed, as a job around the seed loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from qtui.engine.arrays import Floats, Ints
from qtui.engine.compiling import add_work, pays_off
from qtui.engine.errors import located
from qtui.engine.experiments.seed_loop import EPISODES, Notes, Restart, Stops, seed_loop
from qtui.engine.learning.environment import environment_of
from qtui.engine.learning.episodes import summing_log
from qtui.engine.learning.learner import FOREVER, Learner, State
from qtui.engine.learning.settings import Settings
from qtui.engine.runs import pace
from qtui.engine.runs.jobs import Job, Progress
from qtui.engine.runs.start import start
from qtui.engine.worlds.world import World

SLICE_WORK = 2**22  # steps × actions × updates: a tenth of a second at most
PLAIN_SLICE_WORK = 2**12  # the same in plain Python


def stops_at(
    places: Ints,
    unit: str,
    world: World,
    *,
    tables: Sequence[int] | Ints = (),
    errors: Sequence[int] | Ints = (),
    states: Sequence[int] | None = None,
) -> Stops:
    """After these counts of a `unit`: "step" or "episode". `tables` and `errors` are among them."""
    never = np.full(len(places), FOREVER)
    steps, episodes = (places, never) if unit == "step" else (never, places)
    copied = np.arange(world.shape[0]) if states is None else np.array(states)
    return Stops(steps, episodes, np.isin(places, errors), np.isin(places, tables), copied)


class Learned(NamedTuple):
    """In rewards. `seed_loop.Notes` says what the readings are."""

    readings: Floats  # [reading, seed, stop]
    episodes: list[Floats]  # each seed's [episode, reading], if they were kept
    probes: Ints  # [seed]
    why_not_compiled: str | None


@dataclass(frozen=True, eq=False)
class ManyRuns:
    world: World
    settings: Settings
    stops: Stops
    # Given the copied tables, some at a time and in order, with the world that they were learned
    # in. Their array is used again.
    take_tables: Callable[[World, Floats], object]
    q: Floats | None = None  # stands in for `settings.init`
    exact_values: Callable[[World], Floats] = lambda world: np.zeros((0, 0))
    keep_episodes: bool = False
    runs_in_all: int = 1  # in the whole job, which decides whether to compile
    label: str = "a run"  # in messages
    # Each seed's learner after its probes, to share with runs that differ only in α or τ.
    probed: dict[int, tuple[State, int]] | None = None

    def learning(self, seeds: range, doing: str = "learning") -> Job[Learned]:
        """Each seed's run is `Run(world, settings)` with that seed, bit for bit."""
        notes = Notes.blank(self.stops, len(seeds), self.world.shape[1], self.keep_episodes)
        probes = np.zeros(len(seeds), np.int64)
        place, episodes = notes.place[0], [notes.episodes[:0]]
        while place["seed"] < len(seeds):
            learner, probes[place["seed"]] = self._start(seeds[place["seed"]])
            end = len(seeds) if self._can_restart(learner) else place["seed"] + 1
            live = tuple(array.reshape(-1).view(np.uint8) for array in learner.arrays().values())
            restart = Restart(live, tuple(map(np.copy, live)), seeds.start)
            while place["seed"] < end:
                world, change_step = self._enter_world(learner)
                with located(f"{self.label}, seed {seeds[place['seed']]}"):
                    last = pace.episode_allowance(learner, self.stops.episodes[-1])
                ours = self.stops, notes, restart, self.exact_values(world), int(end), change_step
                yield from self._slice(learner, (*learner.arguments(), *ours), last - learner.steps)
                episodes += self._empty(notes, world)
                done = place["seed"] + place["stop"] / len(self.stops.steps)
                yield Progress(doing, done / len(seeds))

        ends = notes.readings[EPISODES].sum(axis=1).cumsum().astype(int)
        kept = np.split(np.concatenate(episodes), ends[:-1]) if self.keep_episodes else []
        return Learned(notes.readings, kept, probes, learner.why_not_compiled)

    def _start(self, seed: int) -> tuple[Learner, int]:
        """A seed's learner, and how many probes it has made."""
        settings = replace(self.settings, seed=seed)
        if self.probed and seed in self.probed:
            learner, _ = start(self.world, replace(settings, init=0.0))
            state, probes = self.probed[seed]
            learner.restore(state)
        else:
            learner, prelude = start(self.world, settings, self.q)
            probes = prelude.probes.count if prelude else 0
            if prelude and self.probed is not None:
                self.probed[seed] = learner.state(), probes
        learner.log, learner.loop_around = summing_log(), seed_loop
        return learner, probes

    def _can_restart(self, learner: Learner) -> bool:
        """Probes differ from seed to seed, and a change of the world is made in Python."""
        return bool(learner.machine_code) and not (self.settings.probes_first or self.world.changes)

    def _enter_world(self, learner: Learner) -> tuple[World, int]:
        """Put a learner in the world of its next step. Return that, and its last step."""
        steps, world = learner.steps, self.world.at(learner.steps)
        if world is not self.world:
            learner.environment = environment_of(world)
        return world, next((step for step, _ in self.world.changes if step > steps), FOREVER)

    def _empty(self, notes: Notes, world: World) -> list[Floats]:
        """Hand the tables on, and return the episodes."""
        place = notes.place[0]
        tables, episodes = notes.tables[: place["tables"]], notes.episodes[: place["episodes"]]
        place["tables"] = place["episodes"] = 0
        if len(tables):
            self.take_tables(world, tables)
        return [episodes.copy()] if len(episodes) else []

    def _slice(self, learner: Learner, arguments: tuple[Any, ...], most_steps: int) -> Job[None]:
        if not learner.is_compiled and (learner.needs_compiling or self._is_big(learner)):
            yield from pace.compiling(learner, *arguments, most_steps)
        # A rule with more updates than this in one step, such as Monte Carlo, makes them seldom.
        step_work = len(learner.agent.actions) * min(learner.agent.tape.room, 1024)
        if self.keep_episodes and self.stops.read_error[0]:
            step_work += learner.agent.visits.size // 16
        slice_work = SLICE_WORK if learner.machine_code else PLAIN_SLICE_WORK
        allowed = max(1, min(most_steps, slice_work // step_work))
        pace.count(learner, allowed - learner.run(*arguments, allowed))

    def _is_big(self, learner: Learner) -> bool:
        """Where runs are counted in episodes, their steps show only as they go."""
        length = max(learner.steps, min(self.stops.steps[-1], self.stops.episodes[-1]))
        in_all = pace.work_of(learner, float(length) * self.runs_in_all)
        return pays_off(max(in_all, add_work(learner.loop_name, 0)), learner.is_cached)
