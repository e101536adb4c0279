"""A run: one world, one set of settings, one seed, and whatever the user changed on the way."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from msgspec import Meta, Struct

from qtui.engine.arrays import Floats
from qtui.engine.display import Playable
from qtui.engine.errors import InputError
from qtui.engine.learning.episodes import LATEST
from qtui.engine.learning.learner import FOREVER, Learner
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import Count, parsed
from qtui.engine.runs.checkpoints import CLOSEST
from qtui.engine.runs.events import Step, steps_on
from qtui.engine.runs.history import History
from qtui.engine.runs.interventions import Change, Force, Intervention, check
from qtui.engine.runs.jobs import Job, finish
from qtui.engine.runs.past import past_of
from qtui.engine.runs.snapshot import RECENT, Episodes, Snapshot, divergence
from qtui.engine.runs.start import shared_values, start
from qtui.engine.runs.timeline import Stretch, Timeline
from qtui.engine.trust import named
from qtui.engine.worlds.load import WorldLike, load_world
from qtui.engine.worlds.world import World

SCAN_ROWS = 49_152  # fewer spend their time in Python; more outgrow the processor's cache
EVENT_ROWS = 256

Position = Annotated[int, Meta(gt=-FOREVER, lt=FOREVER)]
T = TypeVar("T")
U = TypeVar("U")


class Dropped(Struct, Generic[T]):
    """The future that an intervention took the place of."""

    furthest: Position
    interventions: list[T]
    bookmarks: dict[str, Position]

    def converted(self, convert: Callable[[T], U]) -> "Dropped[U]":
        return Dropped(self.furthest, list(map(convert, self.interventions)), self.bookmarks)


def timeline_of(world: World, settings: Settings) -> Timeline:
    if not settings.planner:
        return Run(world, settings)
    from qtui.engine.runs.planning import Planning  # a run's first frame does not wait for it

    return Planning(world, settings)


class Run(Timeline, Playable):
    """Opens at the start of learning. Keywords are `Settings`, over the world's defaults.

    `q` gives starting values in place of `init`'s, in the units that users see, like `Run.q`.
    The learner inside goes wherever a search takes it; `position` is where the user is.
    """

    def __init__(
        self,
        world: WorldLike = "maze",
        settings: Settings | None = None,
        q: Floats | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        self.world = load_world(named(world))
        if settings and options:
            raise TypeError("give either settings or keywords for them, not both")
        given = {name: named(value) for name, value in options.items()}
        self.settings = settings or settings_for(self.world, given)
        if q is None:
            q, self.note = shared_values(self.world, self.settings)
        learner, self.prelude = start(self.world, self.settings, q)
        self.history = History(learner, self.world)
        self._recent: deque[Step] = deque(maxlen=RECENT)
        self.dropped: list[Dropped[Intervention]] = []  # for `undo` to bring back
        self.cautions: list[str] = []  # for `warnings`, from opening it
        self.view: dict[str, Any] = {}  # what the app was showing, which a save keeps for it

    def __repr__(self) -> str:
        method = f"algo={str(self.settings.algo)!r}, seed={self.settings.seed}"
        return f"<Run in {self.world.name!r}, {method}, at step {self.steps:,}>"

    @property
    def learner(self) -> Learner:
        """The learner, at whichever step it was last needed. That need not be `position`."""
        return self.history.learner

    @property
    def interventions(self) -> list[Intervention]:
        return list(self.history.interventions)

    def world_at(self, position: int) -> World:
        """The world as it is there. `world` is the one that the run began in."""
        return self.history.world_at(position)

    def step(self) -> Step:
        """Take one learning step, and return what happened."""
        self.goto(self.steps + 1)
        return self._recent[-1]

    def train(self, *, steps: int = 0, episodes: int = 0) -> None:
        """Learn for so many more episodes, then so many more steps."""
        finish(self.training(steps=steps, episodes=episodes))

    def training(self, *, steps: int = 0, episodes: int = 0) -> Job[None]:
        last = yield from self.horizon(steps=steps, episodes=episodes)
        yield from self._reach(last, pin=last - CLOSEST, in_bulk=True)
        self.place(last)

    def horizon(self, *, steps: int = 0, episodes: int = 0) -> Job[int]:
        """The position so many episodes, and then so many steps, from here."""
        steps, episodes = parsed("steps", Count(), steps), parsed("episodes", Count(), episodes)
        if episodes:
            return (yield from self.episode_end(self.episodes + episodes)) + steps
        return self.steps + steps

    def goto(self, position: int) -> None:
        finish(self.seek(position))

    def place(self, position: int) -> None:
        """Stand at a position. The learner follows when something is asked of it."""
        self.position = max(position, self.phase_starts[0])
        self.furthest = max(position, self.furthest)

    def stop_here(self) -> None:
        """Keep what a `training` that was stopped early has learned."""
        if (reached := self.learner.steps) > self.steps:
            last = reached + 1 + CLOSEST  # a few steps on, so that saving has little to replay
            for progress in self.history.travel(last, pin=reached + 1):
                if progress.doing == "compiling":
                    break
            self.place(self.learner.steps)

    def recover(self) -> None:
        """Keep what a `training` that raised an error had learned by its last checkpoint."""
        self.place(max(self.steps, self.learner.steps))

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
        return self.learner.episodes

    @property
    def q(self) -> Floats:
        """States × actions, in the units that users see, with NaN where unavailable."""
        finish(self._reach(self.steps))
        world = self.history.world
        return np.where(world.available, world.convert(self.learner.agent.q[0]), np.nan)

    def events(self, *, steps: int = 0, episodes: int = 0) -> Iterator[Step]:
        """Learn on for so many steps or episodes, yielding each step."""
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
        history, here = self.history, self.position
        check(intervention, history.world, int(self.learner.clock[0]["state"]))
        if isinstance(intervention, Change):
            self.learner.settings.refuse_if_ignored(intervention.name)
        later = {name: at for name, at in self.bookmarks.items() if at > here}
        self.dropped.append(Dropped(self.furthest, history.extend(intervention), later))
        self.bookmarks = {name: at for name, at in self.bookmarks.items() if at <= here}
        self.furthest = here

    def undo(self) -> Job[Intervention]:
        """Take back the latest intervention, return to it, and bring back what it dropped."""
        if not self.dropped:
            raise InputError("there is no change to undo")
        future, (*earlier, undone) = self.dropped.pop(), self.history.interventions
        self.history.rewrite(undone.step, earlier + future.interventions)
        self.position, self.furthest = undone.step, future.furthest
        kept = {name: at for name, at in self.bookmarks.items() if at <= undone.step}
        self.bookmarks = future.bookmarks | kept
        self._recent.clear()
        yield from self.seek(undone.step)
        return undone

    @property
    def phase_starts(self) -> list[int]:
        if not self.prelude:
            return [0]
        # The prelude's last tick is shown at −1, since 0 shows the start of learning.
        ends = accumulate(self.prelude.phases.values(), initial=-self.prelude.ticks - 1)
        return [*list(ends)[:-1], 0]

    @property
    def landmarks(self) -> list[int]:
        return self.history.checkpoints.steps

    def seek(self, position: int) -> Job[None]:
        step, recent = max(0, position), self._recent
        known = recent[-1].step if recent else 0
        if not (known <= step <= known + RECENT and self.learner.steps == known):
            yield from self._reach(max(0, step - RECENT), pin=step - CLOSEST)
            recent.clear()
        recent.extend(self._events(step, RECENT))
        self.place(position)

    def episode_end(self, episode: int) -> Job[int]:
        return self.history.finish_episode(episode)

    def scan(self, start: int, stop: int, with_updates: bool = True) -> Iterator[Stretch]:
        history, learner = self.history, self.learner
        tape, first = learner.tape(min(SCAN_ROWS, max(1, stop - start))), start + 1
        tape, paired = tape._replace(with_updates=with_updates), not self.settings.rule.further
        for progress in self._reach(start):
            yield Stretch(first, *tape.filled(), progress, paired)
        pin = stop - CLOSEST if start >= self.steps else 0  # the user may be about to go there
        for progress in history.travel(stop, tape=tape, pin=pin):
            stretch, first = Stretch(first, *tape.filled(), progress, paired), learner.steps + 1
            yield stretch

    def samples(self, state: int, action: int) -> list[tuple[int, float]]:
        states = self.history.checkpoints.states
        return [(step, float(states[step]["q"][0, state, action])) for step in self.landmarks]

    def snapshot(self) -> Snapshot:
        recent = self.recent
        learner, agent, finished = self.learner, self.learner.agent, self.learner.episodes
        snapshot = Snapshot(
            self.world_at(self.position),
            learner.settings,
            self.position,
            agent.q.copy(),
            agent.visits.copy(),
            Episodes(finished, *learner.log.curve(finished), learner.log.last(LATEST, finished)),
            state=int(learner.clock[0]["state"]),
            recent=recent,
            level=learner.level,
            waiting=tuple(learner.waiting()),
            interventions=tuple(self.history.between(self.position, self.position)),
            prelude=self.prelude,
            warnings=self.warnings(),
            past=past_of(self.history, self.steps),
        )
        if self.prelude and self.position < 0:
            before = self.prelude.after(self.position - self.phase_starts[0])
            values = np.where(self.world.available, before.q, -np.inf)
            tables = np.broadcast_to(values, agent.q.shape)
            return replace(snapshot, before=before, tables=tables)
        return snapshot

    def warnings(self) -> tuple[str, ...]:
        """What would mislead a user who was not told of it."""
        finish(self._reach(self.steps))
        found = [*self.cautions, divergence(self.history.world, self.learner.agent.q[0])]
        found.append(self.learner.why_not_compiled)
        if (drift := self.history.drifted_at) is not None:
            where = f"by step {drift:,}" if drift else "before learning"
            found.append(f"replay differs from the saved run {where}; its values are kept")
        return tuple(warning for warning in found if warning)

    def _reach(self, step: int, pin: int = 0, in_bulk: bool = False) -> Job[None]:
        """Bring the learner to a step, without events."""
        self.history.approach(step)
        yield from self.history.travel(step, pin=pin, in_bulk=in_bulk)

    def _events(self, step: int, rows: int) -> Iterator[Step]:
        learner = self.learner
        if learner.steps >= step:
            return
        tape, first = learner.tape(rows, detailed=True), learner.steps + 1
        for _ in self.history.travel(step, tape=tape):
            made = self.history.between(first - 1, learner.steps)
            yield from steps_on(tape, first, {i.step + 1 for i in made if isinstance(i, Force)})
            first = learner.steps + 1
