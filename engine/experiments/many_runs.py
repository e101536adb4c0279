"""Runs that differ only in their seed, as a job around the seed loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
    places: Ints, unit: str, world: World, tables: ArrayLike = (), errors: ArrayLike = ()
) -> Stops:
    """Stop after these counts of steps or episodes. Read `tables` and `errors` at some of them."""
    never = np.full(len(places), FOREVER)
    steps, episodes = (places, never) if unit == "step" else (never, places)
    states = np.arange(world.shape[0])
    return Stops(steps, episodes, np.isin(places, errors), np.isin(places, tables), states)


class Learned(NamedTuple):
    """In rewards. `seed_loop.Notes` says what the readings are."""

    readings: Floats  # [reading, seed, stop]
    tables: Floats  # [seed, copy, ...]: what was read from each copy of the table
    episodes: list[Floats]  # each seed's [episode, reading], if they were kept
    probes: Ints  # [seed]
    notes: list[str]  # what the user should know of how they were run


@dataclass(frozen=True, eq=False)
class ManyRuns:
    world: World
    settings: Settings
    stops: Stops
    # Given some copies of tables and the world that they were learned in, it returns what to keep
    # of each. The array of copies is used again.
    read_tables: Callable[[World, Floats], Floats]
    runs_in_all: int = 1  # in the whole job, which decides whether to compile
    label: str = "a run"  # in messages
    q: Floats | None = None  # stands in for `settings.init`
    note: str = ""  # on how `q` was read
    exact_values: Mapping[World, Floats] = field(default_factory=dict)  # to read errors against
    keep_episodes: bool = False
    # Each seed's learner after its probes, to share with runs that differ only in α or τ.
    probed: dict[int, tuple[State, int]] | None = None

    def learning(self, seeds: range, doing: str = "learning") -> Job[Learned]:
        """Each seed's run is `Run(world, settings)` with that seed, bit for bit."""
        notes = Notes.blank(self.stops, len(seeds), self.world.shape[1], self.keep_episodes)
        probes = np.zeros(len(seeds), np.int64)
        place, tables, episodes = notes.place[0], [], []
        while place["seed"] < len(seeds):
            learner, probes[place["seed"]] = self._start(seeds[place["seed"]])
            # Probes differ from seed to seed, and a change of the world is made in Python.
            needs_python = self.settings.probes_first or self.world.changes
            end = len(seeds) if learner.machine_code and not needs_python else place["seed"] + 1
            live = tuple(array.reshape(-1).view(np.uint8) for array in learner.arrays().values())
            restart = Restart(live, tuple(map(np.copy, live)), seeds.start)
            while place["seed"] < end:
                world, change_step = self._enter_world(learner)
                with located(f"{self.label}, seed {seeds[place['seed']]}"):
                    last = pace.episode_allowance(learner, self.stops.episodes[-1])
                exact = self.exact_values.get(world, np.zeros((0, 0)))
                ours = self.stops, notes, restart, exact, int(end), change_step
                yield from self._slice(learner, (*learner.arguments(), *ours), last - learner.steps)
                if place["tables"]:
                    tables.append(self.read_tables(world, notes.tables[: place["tables"]]).copy())
                if self.keep_episodes:
                    episodes.append(notes.episodes[: place["episodes"]].copy())
                place["tables"] = place["episodes"] = 0
                done = place["seed"] + place["stop"] / len(self.stops.steps)
                yield Progress(doing, done / len(seeds))

        ends = notes.readings[EPISODES].sum(axis=1).cumsum().astype(int)
        kept = np.split(np.concatenate(episodes), ends[:-1]) if self.keep_episodes else []
        read = np.concatenate(tables).reshape(len(seeds), -1, *tables[0].shape[1:])
        remarks = [note for note in (self.note, learner.why_not_compiled) if note]
        return Learned(notes.readings, read, kept, probes, remarks)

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

    def _enter_world(self, learner: Learner) -> tuple[World, int]:
        """Put a learner in the world of its next step. Return that, and its last step."""
        steps, world = learner.steps, self.world.at(learner.steps)
        if world is not self.world:
            learner.environment = environment_of(world)
        return world, next((step for step, _ in self.world.changes if step > steps), FOREVER)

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
        """Whether the job is worth compiling. If it counts episodes, that shows as it goes."""
        length = max(learner.steps, min(self.stops.steps[-1], self.stops.episodes[-1]))
        in_all = pace.work_of(learner, float(length) * self.runs_in_all)
        return pays_off(max(in_all, add_work(learner.loop_name, 0)), learner.is_cached)
