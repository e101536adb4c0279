"""A run: one world, one set of settings, one seed, and whatever the user changed on the way."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from os import PathLike
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, located
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.episodes import LATEST
from qtui.engine.learning.learner import FOREVER
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import Count
from qtui.engine.runs.checkpoints import CLOSEST
from qtui.engine.runs.events import Step, steps_on
from qtui.engine.runs.interventions import Force, Intervention, check
from qtui.engine.runs.jobs import Job, finish
from qtui.engine.runs.replay import Replay
from qtui.engine.runs.snapshot import RECENT, Episodes, Snapshot, divergence
from qtui.engine.runs.start import start
from qtui.engine.runs.timeline import Stretch, Timeline
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.world import World

SCAN_ROWS = 49_152  # fewer spend their time in Python; more outgrow the processor's cache
EVENT_ROWS = 256


class _Past(NamedTuple):
    """What an intervention replaced."""

    position: int
    furthest: int
    interventions: list[Intervention]
    bookmarks: dict[str, int]


def _count(name: str, number: float) -> int:
    with located(name):
        return Count().parse(str(number))


class Run(Timeline):
    """Opens at the start of learning. Keywords are `Settings`, over the world's defaults.

    `q` gives starting values in place of `init`'s, in the units that users see, like `Run.q`.
    The learner inside goes wherever a search takes it; `position` is where the user is.
    """

    def __init__(
        self,
        world: World | str | PathLike[str] = "maze",
        settings: Settings | None = None,
        q: Floats | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        self.world = world if isinstance(world, World) else load_world(world)
        if settings and options:
            raise TypeError("give either settings or keywords for them, not both")
        self.settings = settings or settings_for(self.world, options)
        learner, self.prelude = start(self.world, self.settings, q)
        self.replay = Replay(learner, self.settings)
        self.position = self._furthest = 0
        self._recent: deque[Step] = deque(maxlen=RECENT)
        self._undo: deque[_Past] = deque(maxlen=1000)

    def step(self) -> Step:
        """Take one learning step, and return what happened."""
        self.goto(self.steps + 1)
        return self._recent[-1]

    def train(self, *, steps: int = 0, episodes: int = 0) -> None:
        """Learn for so many more episodes, then so many more steps."""
        finish(self.training(steps=_count("steps", steps), episodes=_count("episodes", episodes)))

    def training(self, *, steps: int = 0, episodes: int = 0) -> Job[None]:
        last = yield from self.horizon(steps=steps, episodes=episodes)
        yield from self._reach(last, pin=last - CLOSEST)
        self.place(last)

    def horizon(self, *, steps: int = 0, episodes: int = 0) -> Job[int]:
        """The position so many episodes, and then so many steps, from here."""
        if episodes:
            return (yield from self.episode_end(self.episodes + episodes)) + steps
        return self.steps + steps

    def goto(self, position: int) -> None:
        finish(self.seek(position))

    def place(self, position: int, furthest: int | None = None) -> None:
        """Stand at a position. The learner follows when something is asked of it."""
        self.position = max(position, self.phase_starts[0])
        self._furthest = max(position, self._furthest) if furthest is None else furthest

    def stop_here(self) -> None:
        """Keep what a `training` that was stopped early has learned."""
        if (reached := self.replay.learner.steps) > self.steps:
            last = reached + 1 + CLOSEST  # a few steps on, so that saving has little to replay
            for progress in self.replay.travel(last, pin=reached + 1):
                if progress.doing == "compiling":
                    break
            self.place(self.replay.learner.steps)

    def recover(self) -> None:
        """Go to the latest checkpoint that was passed, after an error has cut a step short."""
        self.place(self.replay.checkpoints.at_or_before(self.replay.learner.steps))
        self.replay.restore(self.position)

    @property
    def recent(self) -> tuple[Step, ...]:
        """The steps that led here, oldest first."""
        self.goto(self.position)
        return tuple(self._recent)

    @property
    def steps(self) -> int:
        return max(0, self.position)

    @property
    def episodes(self) -> int:
        """How many have finished."""
        finish(self._reach(self.steps))
        return self.replay.learner.episodes

    @property
    def q(self) -> Floats:
        """States × actions, in the units that users see, with NaN where unavailable."""
        finish(self._reach(self.steps))
        values = self.world.convert(self.replay.learner.agent.q[0])
        return np.where(self.world.available, values, np.nan)

    def events(self, *, steps: int = 0, episodes: int = 0) -> Iterator[Step]:
        """Learn on for so many steps or episodes, yielding each step."""
        steps, episodes = _count("steps", steps), _count("episodes", episodes)
        last = finish(self.horizon(steps=steps, episodes=episodes))
        while self.steps < last:
            finish(self._reach(self.steps))
            for event in list(self._events(min(last, self.steps + EVENT_ROWS), EVENT_ROWS)):
                self.place(event.step)
                yield event

    def intervene(self, intervention: Intervention) -> None:
        """Change the run at this position. Whatever lay ahead is dropped, until `undo`."""
        if self.position < 0 or intervention.step != self.position:
            raise InputError("a run can be changed only where it stands, once learning has begun")
        self.goto(self.position)
        replay = self.replay
        check(intervention, self.world, replay.settings, int(replay.learner.clock[0]["state"]))
        self._undo.append(_Past(self.position, self.furthest, replay.interventions, self.bookmarks))
        self.bookmarks = {name: at for name, at in self.bookmarks.items() if at <= self.position}
        replay.extend(intervention)
        self._furthest = self.position

    def undo(self) -> Job[Intervention]:
        """Take back the latest intervention, return to it, and bring back what it dropped."""
        if not self._undo:
            raise InputError("there is no change to undo")
        past, undone = self._undo.pop(), self.replay.interventions[-1]
        self.replay.rewrite(past.position, past.interventions)
        self.place(past.position, past.furthest)
        kept = {name: at for name, at in self.bookmarks.items() if at <= past.position}
        self.bookmarks = past.bookmarks | kept
        self._recent.clear()
        yield from self.seek(past.position)
        return undone

    def speed_up(self) -> Job[None]:
        yield from self.replay.compiling()

    @property
    def has_future(self) -> bool:
        return self.furthest > self.steps

    @property
    def phase_starts(self) -> list[int]:
        if not self.prelude:
            return [0]
        # The prelude's last tick is shown at −1, since 0 shows the start of learning.
        ends = accumulate(self.prelude.phases.values(), initial=-self.prelude.ticks - 1)
        return [*list(ends)[:-1], 0]

    @property
    def furthest(self) -> int:
        return self._furthest

    @property
    def landmarks(self) -> list[int]:
        return list(self.replay.checkpoints.steps)

    def seek(self, position: int) -> Job[None]:
        step, recent = max(0, position), self._recent
        known = recent[-1].step if recent else 0
        if not (known <= step <= known + RECENT and self.replay.learner.steps == known):
            yield from self._reach(max(0, step - RECENT), pin=step - CLOSEST)
            recent.clear()
        recent.extend(self._events(step, RECENT))
        self.place(position)

    def episode_end(self, episode: int) -> Job[int]:
        replay = self.replay
        nearest = replay.checkpoints.before_episode_ends(episode)
        if not (nearest <= replay.learner.steps and replay.learner.episodes < episode):
            replay.restore(nearest)
        yield from replay.travel(FOREVER, episode)
        return replay.learner.steps

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        replay, learner = self.replay, self.replay.learner
        tape, first = learner.tape(min(SCAN_ROWS, max(1, stop - start))), start + 1
        tape, paired = tape._replace(with_updates=with_updates), not self.settings.rule.further
        for progress in self._reach(start):
            yield Stretch(first, *tape.filled(), progress, paired)
        pin = stop - CLOSEST if start == self.steps else 0  # the user may be about to go there
        for progress in replay.travel(stop, tape=tape, pin=pin):
            stretch, first = Stretch(first, *tape.filled(), progress, paired), learner.steps + 1
            yield stretch

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        states = self.replay.checkpoints.states
        return [(step, float(states[step]["q"][0, state, action])) for step in self.landmarks]

    def snapshot(self) -> Snapshot:
        recent = self.recent
        learner, settings = self.replay.learner, self.replay.settings
        now, agent, finished = learner.clock[0], learner.agent, learner.episodes
        snapshot = Snapshot(
            self.world,
            settings,
            self.position,
            agent.q.copy(),
            agent.visits.copy(),
            Episodes(finished, *learner.log.curve(finished), learner.log.last(LATEST, finished)),
            state=int(now["state"]),
            recent=recent,
            committed=None if now["action"] == NONE else int(now["action"]),
            level=settings.exploration.level(agent.numbers, self.steps, finished),
            waiting=tuple(learner.memory.waiting()),
            interventions=tuple(self.replay.between(self.position, self.position)),
            prelude=self.prelude,
            warnings=self.warnings(),
        )
        if self.prelude and self.position < 0:
            before = self.prelude.after(self.position - self.phase_starts[0])
            values = np.where(self.world.available, before.q, -np.inf)
            tables = np.broadcast_to(values, agent.q.shape)
            return replace(snapshot, before=before, tables=tables, committed=None)
        return snapshot

    def warnings(self) -> tuple[str, ...]:
        """What would mislead a user who was not told of it."""
        finish(self._reach(self.steps))
        found = [divergence(self.world, self.replay.learner.agent.q[0])]
        if (drift := self.replay.drifted_at) is not None:
            where = f"by step {drift:,}" if drift else "before learning"
            found.append(f"replay differs from the saved run {where}; its values are kept")
        return tuple(warning for warning in found if warning)

    def _reach(self, step: int, pin: int = 0) -> Job[None]:
        """Bring the learner to a step, without events."""
        self.replay.approach(step)
        yield from self.replay.travel(step, pin=pin)

    def _events(self, step: int, rows: int) -> Iterator[Step]:
        learner = self.replay.learner
        if learner.steps >= step:
            return
        tape, first = learner.tape(rows, detailed=True), learner.steps + 1
        for _ in self.replay.travel(step, tape=tape):
            made = self.replay.between(first - 1, learner.steps)
            yield from steps_on(tape, first, {i.step + 1 for i in made if isinstance(i, Force)})
            first = learner.steps + 1
