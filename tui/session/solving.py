"""The exact answer beside the learned one, worked out on a thread so that no key waits for it."""

import asyncio
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TYPE_CHECKING

from qtui.engine.convergence.standing import Standing, standing
from qtui.engine.convergence.trend import Trend
from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot

if TYPE_CHECKING:
    from qtui.engine.planning.solver import Solution
    from qtui.engine.runs.sweeps import PlanStanding

LARGE = 20_000  # states; a larger world is solved only when the user asks to see Q*
QUIET_SECONDS = 0.12  # wait this long after a key, in case another follows
STALEST_SECONDS = 1.0
LONGEST_SECONDS = 0.25  # that one snapshot's curve may take, once a newer one is waiting


@dataclass(frozen=True, eq=False)
class Exact:
    solution: "Solution | None" = None
    standing: Standing | None = None  # None before learning
    problem: str = ""  # why there is no solution
    plan: "PlanStanding | None" = None  # in planning, in place of `standing`


def judge(snapshot: Snapshot, trend: Trend, gives_way: Callable[[], bool] = lambda: False) -> Exact:
    if math.isnan(snapshot.settings.gamma):
        return Exact(problem="the log does not show its γ. Give --gamma")
    try:
        solution = trend.target(snapshot.world, snapshot.settings.gamma).solution
    except InputError as error:
        return Exact(problem=str(error))
    if snapshot.plan:
        return Exact(solution, plan=snapshot.plan.standing(solution))
    return Exact(solution, None if snapshot.before else standing(snapshot, trend, gives_way))


class BackgroundSolver:
    """Keeps `exact` up with the latest snapshot of one world."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.exact = Exact()
        self._on_change, self._trend = on_change, Trend()
        self._wanted: Snapshot | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._working = False
        self._began = monotonic()

    @property
    def is_busy(self) -> bool:
        """Whether a newer `exact` is still to come."""
        return self._wanted is not None or self._working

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
        deadline = monotonic() + LONGEST_SECONDS

        def gives_way() -> bool:
            sleep(0.001)  # lets the screen's thread have the interpreter at once
            return self._wanted is not None and monotonic() > deadline

        exact = judge(snapshot, self._trend, gives_way)
        with suppress(RuntimeError):  # the app has closed meanwhile
            loop.call_soon_threadsafe(self._finish, exact, context=app)

    def _finish(self, exact: Exact) -> None:
        self.exact, self._working = exact, False
        self._on_change()
        if self._wanted:
            self.consider(self._wanted)
