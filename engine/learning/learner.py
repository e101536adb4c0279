"""An agent in a world: all that changes as it learns, and the means to advance it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator
from numpy.typing import NDArray

from qtui.engine.arrays import Floats
from qtui.engine.compile_cache import is_on_disk
from qtui.engine.kernel import compiled, name_of
from qtui.engine.learning.agent import NONE, Agent
from qtui.engine.learning.environment import Environment, draw_start, environment_of
from qtui.engine.learning.episodes import BUCKETS, empty_log
from qtui.engine.learning.greedy import UNAVAILABLE
from qtui.engine.learning.own import running
from qtui.engine.learning.rules.returns import Pending
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.step import CLOCK, Advance, build
from qtui.engine.learning.tape import Tape, blank_tape
from qtui.engine.learning.uniform import live_state
from qtui.engine.worlds.world import World

FOREVER = 2**62

State = dict[str, NDArray[Any]]  # a learner's whole state, as named arrays

# By `Learner.loop_name`: its machine code, or why a user's code has none.
_compilations: dict[str, Future[Callable[..., Any] | str]] = {}


class Learner:
    def __init__(self, world: World, settings: Settings, q: Floats, rng: Generator) -> None:
        rule, (_, actions) = settings.rule, world.shape
        tables = np.repeat([np.where(world.available, q, UNAVAILABLE)], rule.tables, axis=0)
        room = rule.further.most(world, settings) if rule.further else 1
        assert isinstance(rng.bit_generator, SFC64)  # the one kind that `uniform` knows
        self.rng, self.settings = rng, settings
        self.environment = environment_of(world)
        self.memory = rule.memory(world, settings)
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
            numbers=settings.numbers(),
            tape=blank_tape(0, room, 0, 0, False),
        )
        self.plain_step = build(rule, settings.exploration)
        own = {name: code for name, code in settings.named_code().items() if name != "init"}
        self.codes = list(own.values())  # the user's own rule and exploration, if it has them
        methods = (own[n].key if n in own else getattr(settings, n) for n in ("algo", "explore"))
        self._variant = f"{'_'.join(methods)}_{actions}"
        # Or else its results would depend on when the compiled step became ready.
        self.needs_compiling = not all(code.rounds_alike for code in self.codes)
        # Makes the loop that `run` calls. A comparison puts its loop over seeds round the step.
        self.loop_around: Callable[[Advance], Callable[..., Any]] = lambda step: step
        self.checking_seconds = 0.0  # of the latest `run`: spent in copying and comparing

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
        exploration = self.settings.exploration
        with running.locating_errors(self.codes, self.agent.tape):
            level = exploration.level(self.agent, self.steps, self.episodes)
        return level if exploration.symbol else None

    def use(self, settings: Settings) -> None:
        """Go on with other numbers. The rule and the exploration stay."""
        self.settings, self.agent = settings, self.agent._replace(numbers=settings.numbers())

    def waiting(self) -> list[tuple[int, int, float]]:
        """The (state, action, reward) of each step that has not been learned from yet."""
        parts = (part for _, part in _parts("memory", self.memory))
        return next((part.waiting() for part in parts if isinstance(part, Pending)), [])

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
        if self.needs_compiling:
            self.compile().result()
        self.run(*self.arguments(agent), step, episode)

    def arguments(self, agent: Agent | None = None) -> tuple[Any, ...]:
        """What the step takes first."""
        return self.environment, agent or self.agent, self.memory, self.log, self.clock, self.rng

    def run(self, *arguments: Any) -> Any:
        """Call the loop, as machine code if that is ready."""
        plain = self._step_twice if self.codes else self.plain_step
        # Overflow is reported from the values themselves.
        with np.errstate(all="ignore"), running.locating_errors(self.codes, self.agent.tape):
            return (self.machine_code or self.loop_around(plain))(*arguments)

    def _step_twice(self, environment: Environment, agent: Agent, *more: Any) -> None:
        """Plain Python can keep state anywhere, so a user's code has to show that it replays."""
        self.checking_seconds, used = -perf_counter(), agent.tape.used.copy()
        before = self.state()

        def attempt() -> tuple[bytes, ...]:
            self.restore(before)
            agent.tape.used[:] = used
            stepping = perf_counter()
            self.plain_step(environment, agent, *more)
            self.checking_seconds -= perf_counter() - stepping
            return tuple(array.tobytes() for array in (*self.arrays().values(), agent.scores))

        running.repeatably(self.codes, attempt)
        self.checking_seconds += perf_counter()

    @cached_property
    def loop_name(self) -> str:
        """Tells its machine code apart. It changes with each edit of a user's code."""
        return name_of(self.loop_around(self.plain_step), self._variant)

    def is_cached(self) -> bool:
        return is_on_disk(self.loop_name, self.loop_around(self.plain_step).__code__.co_filename)

    @property
    def is_compiled(self) -> bool:
        """Whether `compile` is done, even if a user's code has turned out not to compile."""
        return self.loop_name in _compilations and _compilations[self.loop_name].done()

    @property
    def machine_code(self) -> Callable[..., Any] | None:
        result = _compilations[self.loop_name].result() if self.is_compiled else None
        return result if callable(result) else None

    @property
    def why_not_compiled(self) -> str | None:
        """Once `compile` is done: why a user's code is left to run as plain Python, if it is."""
        result = _compilations[self.loop_name].result() if self.is_compiled else None
        return result if isinstance(result, str) else None

    def compile(self, *example: Any) -> Future[Callable[..., Any] | str]:
        """Start compiling the loop for such arguments in the background, unless that has begun."""
        mine: Future[Callable[..., Any] | str] = Future()
        loop, arguments = self.loop_around(self.plain_step), example or (*self.arguments(), 0, 0)

        def work() -> None:
            try:
                running.require_unchanged(self.codes)  # compiling freezes their constants
                mine.set_result(compiled(loop, arguments, self._variant))
            except BaseException as error:
                if self.codes:
                    mine.set_result(running.why_not_compiled(self.codes, error))
                else:
                    mine.set_exception(error)

        if _compilations.setdefault(self.loop_name, mine) is mine:
            threading.Thread(target=work, daemon=True).start()
        return _compilations[self.loop_name]

    def arrays(self) -> State:
        """The live arrays. `state` gives a copy to keep."""
        agent, words = self.agent, live_state(self.rng)
        own = {"q": agent.q, "visits": agent.visits, "update_counts": agent.update_counts}
        kept = *_parts("log", self.log), *_parts("memory", self.memory)
        parts = {name: part for name, part in kept if isinstance(part, np.ndarray)}
        generator = {"generator": words[:4], "generator_half": words[4:]}
        return own | parts | {"clock": self.clock} | generator

    def state(self) -> State:
        return {name: array.copy() for name, array in self.arrays().items()}

    def is_sound(self) -> bool:
        """Whether every index fits. Compiled code does not check, so a loader must."""
        now, (states, actions) = self.clock[0], self.agent.visits.shape
        counts = now["steps"], now["episodes"], now["episode_steps"]
        with_indices = (part for _, part in _parts("", self.memory) if hasattr(part, "is_sound"))
        return bool(
            all(0 <= count < FOREVER for count in counts)
            and 0 <= now["state"] < states
            and NONE <= now["action"] < actions
            and 0 <= self.log.merges[0] < 62
            and now["episodes"] <= BUCKETS << int(self.log.merges[0])
            and all(part.is_sound((states, actions)) for part in with_indices)
        )

    def restore(self, state: State) -> None:
        for name, array in self.arrays().items():
            array[...] = state[name]


def _parts(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A value and all that its tuples hold, each with its dotted name."""
    yield name, value
    if isinstance(value, tuple):
        for field, part in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            yield from _parts(f"{name}.{field}", part)
