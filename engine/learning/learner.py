"""An agent in a world: all that changes as it learns, and the means to advance it."""

import threading
from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator
from numpy.typing import NDArray

from qtui.engine.arrays import Floats
from qtui.engine.kernel import compiled
from qtui.engine.learning.agent import NONE, Agent, Numbers
from qtui.engine.learning.environment import draw_start, environment_of
from qtui.engine.learning.episodes import BUCKETS, empty_log
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.own.files import Files
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.step import CLOCK, Advance, build
from qtui.engine.learning.tape import Tape, blank_tape
from qtui.engine.worlds.world import World

FOREVER = 2**62

State = dict[str, NDArray[Any]]  # a learner's whole state, as named arrays

_compilations: dict[Hashable, Future[Advance]] = {}
_excuses: dict[Hashable, str] = {}


class Learner:
    def __init__(self, world: World, settings: Settings, q: Floats, rng: Generator) -> None:
        rule, (_, actions) = settings.rule, world.shape
        tables = np.repeat([np.where(world.available, q, UNAVAILABLE)], rule.tables, axis=0)
        room = rule.further.most(world, settings) if rule.further else 1
        if not isinstance(rng.bit_generator, SFC64):  # the one kind that `uniform` knows
            rng = Generator(SFC64(rng.integers(FOREVER)))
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
            favourites=np.zeros(world.shape[0], np.uint8),
            numbers=_numbers(settings),
            tape=blank_tape(0, room, 0, 0, False),
        )
        self.plain_step = build(rule, settings.exploration)
        self._files = Files(rule.program, settings.exploration.program)
        self.variant = self._files.variant(rule.name, settings.exploration.name)  # for `compiled`
        self._variant = self.variant, actions
        # Or else its results would depend on when the compiled step became ready.
        self.needs_compiling = not self._files.round_alike

    @property
    def steps(self) -> int:
        return int(self.clock[0]["steps"])

    @property
    def episodes(self) -> int:
        """How many have finished."""
        return int(self.clock[0]["episodes"])

    @property
    def level(self) -> float | None:
        """ε, τ, σ or c for the next choice. None if the exploration has no such number."""
        with self.locating_errors():
            level = self._exploration.level(self.agent, self.steps, self.episodes)
        return level if self._exploration.symbol else None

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
        tape = blank_tape(rows, self.agent.tape.room, tables, actions, detailed)
        return tape._replace(running=self.agent.tape.running)

    def advance(self, step: int, episode: int = FOREVER, tape: Tape | None = None) -> None:
        """Learn up to a step or the end of an episode, or until `tape` is full.

        Uses the compiled step if it is ready. The result is the same either way.
        """
        agent = self.agent
        if tape:
            tape.used[:], tape.choices["made"] = 0, False
            agent = agent._replace(tape=tape)
        is_compiled = self.is_compiled or self.needs_compiling
        advance = self.compile().result() if is_compiled else self.plain_step
        # Overflow is reported from the values themselves.
        with np.errstate(all="ignore"), self.locating_errors():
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
            if not any(self._files):
                result.set_exception(error)
                return
            _excuses[self._variant] = self._files.excuse(error)
            result.set_result(self.plain_step)

    @property
    def why_not_compiled(self) -> str | None:
        """Once `compile` is done: why a user's file is left to run as plain Python, if it is."""
        return _excuses.get(self._variant)

    def locating_errors(self) -> AbstractContextManager[None]:
        """Turns an error in a user's file into one line that says where it is."""
        return self._files.locating_errors(self.agent.tape)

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
    elif isinstance(value, tuple):
        for field, part in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            yield from _named_arrays(f"{name}.{field}", part)
