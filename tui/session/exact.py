"""The exact answer beside the learned one, worked out on a thread so that no key waits for it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from time import monotonic

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value
from qtui.engine.planning.solver import Solution, is_optimal, solve
from qtui.engine.runs.snapshot import Snapshot

QUIET_SECONDS = 0.12  # wait this long after a key, in case another follows
STALEST_SECONDS = 1.0
LARGE = 20_000  # states; a larger world is solved only when the user asks to see Q*


@dataclass(frozen=True, eq=False)
class Exact:
    solution: Solution | None = None
    policy: Floats | None = None  # the greedy one that was judged
    greedy_return: float | None = None
    is_optimal: bool = False
    problem: str = ""  # why there is no solution


def judge(snapshot: Snapshot, known: Exact) -> Exact:
    """Reuses what is `known` of the same world, as far as it still holds."""
    world, gamma, solution = snapshot.world, snapshot.settings.gamma, known.solution
    if solution is None or solution.gamma != gamma:
        try:
            solution, known = solve(world, gamma), Exact()
        except InputError as error:
            return Exact(problem=str(error))
    if snapshot.before:
        return Exact(solution)
    policy = greedy_policy(world, snapshot.q)
    if known.policy is not None and np.array_equal(policy, known.policy):
        return known
    greedy_return = start_value(world, evaluate(world, policy, gamma))
    return Exact(solution, policy, greedy_return, is_optimal(world, policy, solution))


class Judge:
    """Keeps `exact` up with the latest snapshot of one world."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.exact = Exact()
        self._on_change = on_change
        self._wanted: Snapshot | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._working = False
        self._began = monotonic()

    def consider(self, snapshot: Snapshot) -> None:
        if self._timer:
            self._timer.cancel()
        if self._wanted is None:
            self._began = monotonic()
        self._wanted, overdue = snapshot, monotonic() > self._began + STALEST_SECONDS
        self._timer = asyncio.get_running_loop().call_later(
            0 if overdue else QUIET_SECONDS, self._begin
        )

    def _begin(self) -> None:
        if self._wanted and not self._working:
            arguments = self._wanted, asyncio.get_running_loop(), copy_context()
            self._wanted, self._working = None, True
            threading.Thread(target=self._work, args=arguments, daemon=True).start()

    def _work(self, snapshot: Snapshot, loop: asyncio.AbstractEventLoop, app: Context) -> None:
        exact = judge(snapshot, self.exact)
        with suppress(RuntimeError):  # the app has closed meanwhile
            loop.call_soon_threadsafe(self._finish, exact, context=app)

    def _finish(self, exact: Exact) -> None:
        changed, self.exact, self._working = exact is not self.exact, exact, False
        if changed:
            self._on_change()
        if self._wanted:
            self.consider(self._wanted)
