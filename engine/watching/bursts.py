"""How much is watched: the start of learning in full, and then ever rarer bursts.

Work is counted in calls of hooks and not in seconds, so a seeded script gets the same verdict on
any machine.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

FIRST_BURST = 300_000  # hooks: about 10,000 updates of a plain loop, and a second with the verdict
LATER_BURST = 40_000
REST = 100  # times a burst's updates. A watched update is up to that much slower, verdict included
PATIENCE = 500  # runs of a statement that has played no part in learning
RUNS_AN_UPDATE = 3  # a statement that runs no more often than this may be the step
REVIEW = 32  # runs of a statement between two looks at the work done
TIDY = 20_000  # hooks between two clean-ups
PRELUDE = 20  # times the steps asked for, that may pass before the first update


class Stop(SystemExit):
    """The script has taken as many steps as were asked for."""


class Switch:
    """Whether a statement runs its watched copy."""

    def __init__(self, bursts: Bursts) -> None:
        self.on: Any = not bursts.is_over
        self.size, self.loop = 0, -1  # its hooks, and the innermost loop around it
        self.runs = self.runs_at_waking = 0
        self.is_needed = False  # whether a value that it handled has gone into an update
        self.wakes = False  # whether its first run ends a rest: it may be another learner's
        self.count = 0  # of its updates or steps, watched or not
        self.bursts = bursts
        bursts.switches.append(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A function that is pickled whole, to run in another process, is not watched there."""
        return SimpleNamespace, (), {"on": False}

    def ran(self) -> None:
        self.runs += 1
        if not self.runs % REVIEW:
            self.bursts.review(self)
        elif self.runs == 1 and self.wakes:
            self.bursts.wake(is_news=True)


class Counting:
    """Stands for "off" in the switch of an update or a step, and counts how often it is asked."""

    def __init__(self, switch: Switch) -> None:
        self._switch, self._bursts = switch, switch.bursts

    def __bool__(self) -> bool:
        switch = self._switch
        if switch.count >= self._bursts.limit:
            self._bursts.stop_if_due(switch)
        switch.count += 1
        self._bursts.rest_left -= 1
        if not self._bursts.rest_left:
            self._bursts.wake()
        return False


class Bursts:
    def __init__(
        self,
        steps: int | None,
        flush: Callable[[], None],
        on_rest: Callable[[], None],
        tidy: Callable[[], None],
    ) -> None:
        self.switches: list[Switch] = []
        self.steppers: set[Switch] = set()  # the statements that call a method named `step`
        self.learning_loops: set[int] = set()  # any statement in one of these may be the step
        self.updaters: set[Switch] = set()
        self.limit = sys.maxsize if steps is None else steps
        self.is_over = self.is_resting = self.has_rested = self.stopped = False
        self.rest_left = 0
        self._flush, self._on_rest, self._tidy = flush, on_rest, tidy
        self._work, self._tidy_at, self._rest_at = 0, TIDY, FIRST_BURST
        self._stores = self._counted_at_waking = self._news = 0

    def spend(self, work: int) -> None:
        self._work += work

    def stepped(self, switch: Switch) -> None:
        self.steppers.add(switch)
        self.stop_if_due(switch)
        switch.count += 1

    def updated(self, switch: Switch, counts: bool) -> None:
        """`counts` is false for a count or a total, which is no update in itself."""
        if not self._stores:
            self._rest_at = max(self._rest_at, self._work + LATER_BURST)
        self._stores += 1
        if counts and not self.updaters:
            for stepper in self.steppers:  # a script may try a random agent first
                stepper.count = 1 if stepper.count > self.limit else stepper.count
        if counts:
            self.updaters.add(switch)
            self.stop_if_due(switch)
            switch.count += 1
        if self._work > self._tidy_at:
            self.review(switch)

    def stop_if_due(self, switch: Switch) -> None:
        limit = self.limit if self.updaters else self.limit * PRELUDE
        if switch.count < limit or (self.steppers and switch not in self.steppers):
            return
        if self.stopped:  # the script caught it, and went on
            self._flush()
            sys.stdout.flush()
            os._exit(0)
        self.stopped = True
        raise Stop

    def review(self, switch: Switch) -> None:
        self._work += REVIEW * switch.size
        if self.is_resting or self.is_over:
            return
        idle = switch.runs - switch.runs_at_waking > PATIENCE + RUNS_AN_UPDATE * self._stores
        if idle and not (switch.is_needed or 0 <= switch.loop in self.learning_loops):
            self._turn_off(switch)
        if self._work > self._tidy_at:
            self._tidy_at = self._work + TIDY
            self._tidy()
        if self._work > self._rest_at and self._stores:
            self._rest()

    def wake(self, is_news: bool = False) -> None:
        """New code gets a longer look than the same code does, but less each time."""
        if self.is_over:
            return
        if self.is_resting:
            self._news += is_news
            share = FIRST_BURST // (1 + self._news) if is_news else 0
            self._rest_at = self._work + max(share, LATER_BURST)
            self._counted_at_waking = self._counted()
        self.is_resting, self._stores, self.rest_left = False, 0, 0
        for switch in self.switches:
            switch.on, switch.runs_at_waking = True, switch.runs

    def end(self) -> None:
        self.is_over = True
        for switch in self.switches:
            switch.on = False

    def _rest(self) -> None:
        counted = self._counted()
        in_burst = counted - self._counted_at_waking
        share = LATER_BURST / FIRST_BURST if not self._counted_at_waking else 1
        self.is_resting, self.rest_left = True, int(max(REST * in_burst * share, counted / 2)) + 1
        self.has_rested = True
        for switch in self.switches:
            if switch.runs or not switch.wakes:
                self._turn_off(switch)
        self._on_rest()
        self._flush()

    def _turn_off(self, switch: Switch) -> None:
        counts = switch in self.updaters or switch in self.steppers
        switch.on = Counting(switch) if counts else False

    def _counted(self) -> int:
        return sum(switch.count for switch in self.updaters | self.steppers)
