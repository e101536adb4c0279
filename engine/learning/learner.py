"""An agent in a world: all that changes as it learns, and the means to advance it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from qtui.engine.arrays import Floats
from qtui.engine.kernel import compiled
from qtui.engine.learning.agent import NONE, Agent, Numbers
from qtui.engine.learning.environment import draw_start, environment_of
from qtui.engine.learning.episodes import BUCKETS, empty_log
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.step import CLOCK, Advance, build
from qtui.engine.learning.tape import Tape, blank_tape
from qtui.engine.worlds.world import World

FOREVER = 2**62

State = dict[str, NDArray[Any]]  # a learner's whole state, as named arrays

_compilations: dict[tuple[str, int], Future[Advance]] = {}


class Learner:
    def __init__(self, world: World, settings: Settings, q: Floats, rng: Generator) -> None:
        rule, (_, actions) = settings.rule, world.shape
        tables = np.repeat([np.where(world.available, q, UNAVAILABLE)], rule.tables, axis=0)
        room = rule.further.most(world, settings) if rule.further else 1
        self.rng, self._exploration = rng, settings.exploration
        self.environment = environment_of(world)
        self._fresh_memory = partial(rule.memory, world, settings)
        self.memory = self._fresh_memory()
        self.log = empty_log()
        self.clock = np.zeros(1, CLOCK)
        self.clock["state"], self.clock["action"] = draw_start(self.environment, rng), NONE
        self.agent = Agent(
            q=tables,
            visits=np.zeros(world.shape, np.int64),
            update_counts=np.zeros(tables.shape if settings.alpha_decay else (0, 0, 0), np.int64),
            actions=tuple(range(actions)),
            scores=np.zeros(actions),
            numbers=_numbers(settings),
            tape=blank_tape(0, room, 0, 0, False),
        )
        self.plain_step = build(rule, settings.exploration)
        self.variant = f"{rule.name}_{settings.exploration.name}"  # names its compiled code
        self.why_not_compiled: str | None = None
        self.needs_compiling = False
        self._variant = self.variant, actions

    @property
    def steps(self) -> int:
        return int(self.clock[0]["steps"])

    @property
    def episodes(self) -> int:
        """How many have finished."""
        return int(self.clock[0]["episodes"])

    @property
    def level(self) -> float | None:
        """ε, τ, σ or c for the next choice."""
        return self._exploration.level(self.agent.numbers, self.steps, self.episodes)

    def use(self, settings: Settings) -> None:
        """Go on with other numbers. The rule and the exploration stay."""
        self.agent = self.agent._replace(numbers=_numbers(settings))

    def forget(self) -> None:
        """Empty the rule's memory."""
        self.memory = self._fresh_memory()

    def waiting(self) -> list[tuple[int, int, float]]:
        """The (state, action, reward) of each step that has not been learned from yet."""
        return list(self.memory.waiting()) if hasattr(self.memory, "waiting") else []

    def tape(self, rows: int, *, detailed: bool = False) -> Tape:
        tables, _, actions = self.agent.q.shape
        return blank_tape(rows, self.agent.tape.room, tables, actions, detailed)

    def advance(self, step: int, episode: int = FOREVER, tape: Tape | None = None) -> None:
        """Learn up to a step or the end of an episode, or until `tape` is full.

        Uses the compiled step if it is ready. The result is the same either way.
        """
        agent = self.agent
        if tape:
            tape.used[:], tape.choices["made"] = 0, False
            agent = agent._replace(tape=tape)
        advance = self.compile().result() if self.is_compiled else self.plain_step
        with np.errstate(all="ignore"):  # overflow is reported from the values themselves
            advance(*self.arguments(step, episode, agent))

    @property
    def is_compiled(self) -> bool:
        return self._variant in _compilations and _compilations[self._variant].done()

    def compile(self) -> Future[Advance]:
        """Start compiling the step in the background, unless that has begun."""
        mine: Future[Advance] = Future()
        if _compilations.setdefault(self._variant, mine) is mine:
            threading.Thread(target=self._compile, args=(mine,), daemon=True).start()
        return _compilations[self._variant]

    def _compile(self, result: Future[Advance]) -> None:
        try:
            result.set_result(compiled(self.plain_step, self.variant, self.arguments()))
        except BaseException as error:
            result.set_exception(error)

    def locating_errors(self) -> AbstractContextManager[None]:
        return nullcontext()

    def arguments(
        self, step: int = 0, episode: int = 0, agent: Agent | None = None
    ) -> tuple[Any, ...]:
        """What `plain_step` takes."""
        agent = agent or self.agent
        return self.environment, agent, self.memory, self.log, self.clock, self.rng, step, episode

    def arrays(self) -> State:
        """The live arrays, and the generator's state. Copy them to keep them."""
        agent, generator = self.agent, self.rng.bit_generator.state["state"]["state"]
        own = {"q": agent.q, "visits": agent.visits, "update_counts": agent.update_counts}
        parts = dict(_named_arrays("log", self.log)) | dict(_named_arrays("memory", self.memory))
        return own | parts | {"clock": self.clock, "generator": generator}

    def is_sound(self) -> bool:
        """Whether every index fits. Compiled code does not check, so a loader must."""
        now, (states, actions) = self.clock[0], self.agent.visits.shape
        counts = now["steps"], now["episodes"], now["episode_steps"]
        return bool(
            all(0 <= count < FOREVER for count in counts)
            and 0 <= now["state"] < states
            and NONE <= now["action"] < actions
            and 0 <= self.log.merges[0] < 62
            and now["episodes"] <= BUCKETS << int(self.log.merges[0])
            and (not hasattr(self.memory, "is_sound") or self.memory.is_sound((states, actions)))
        )

    def restore(self, state: State) -> None:
        for name, array in self.arrays().items():
            array[...] = state[name]
        generator = {"state": {"state": state["generator"]}, "has_uint32": 0, "uinteger": 0}
        self.rng.bit_generator.state = {"bit_generator": "SFC64", **generator}


def _numbers(settings: Settings) -> Numbers:
    return Numbers(
        *(kind(getattr(settings, name)) for name, kind in Numbers.__annotations__.items())
    )


def _named_arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray):
        yield name, value
    for field in getattr(value, "_fields", ()):
        yield from _named_arrays(f"{name}.{field}", getattr(value, field))
