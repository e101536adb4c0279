"""One run of a script, with all that has been read of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.scripts.alignment import Alignment, aligned, share
from qtui.engine.checking.scripts.journey import Journey, journey_of
from qtui.engine.checking.scripts.layout import Layout
from qtui.engine.checking.scripts.reading import How, Reading, read
from qtui.engine.checking.scripts.roles import Roles, roles_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.steps import steps_of
from qtui.engine.checking.scripts.transcript import as_log
from qtui.engine.logs.log import Log
from qtui.engine.watching import messages, spellings


@dataclass(frozen=True, eq=False)
class Experience:
    """Its columns are by update, and its numbers are rewards, also where the script's are costs."""

    run: Run
    layout: Layout
    roles: dict[int, Roles]
    reading: Reading
    alignment: Alignment
    journey: Journey
    spreads: Bools  # whether the update's TD error went to many cells
    sign: int = 1  # −1 for costs

    def of_step(self, column: Any, otherwise: Any) -> Any:
        """A column of the journey, for each update that has a step of its own."""
        return np.where(self.has_step, column[self.alignment.own], otherwise)

    @cached_property
    def has_step(self) -> Bools:
        return self.alignment.own >= 0

    @cached_property
    def before(self) -> Floats:
        stored = self.sign * self.run.stores.before
        return np.where(np.isnan(stored) | self.spreads, self.reading.old, stored)

    @cached_property
    def after(self) -> Floats:
        return np.where(self.spreads, np.nan, self.sign * self.run.stores.after)

    @cached_property
    def world(self) -> tuple[str, str, dict[str, Any], int] | None:
        steps = self.alignment.steps
        worlds = self.run.watched.facts[messages.WORLD]
        return worlds.get(int(steps.environment[0]), [None])[0] if steps else None

    @cached_property
    def knows_steps(self) -> bool:
        """Whether the log's rows are the steps that were taken, and not just the updates."""
        journey = self.journey
        placed = share((journey.state >= 0) & (journey.action >= 0)) > 0.9
        return placed and (self.alignment.steps is not None or share(journey.goes_on) > 0.25)

    @property
    def stands_still(self) -> bool:
        """Whether α is 0, as it is in the first run of a sweep from 0 to 1."""
        reading = self.reading
        moves = (reading.step != 0) | (reading.weight != 0) | (reading.rest != 0)
        return bool(not moves.any() and (reading.named_alpha == 0).all())

    @property
    def shows_rewards(self) -> bool:
        """Whether the log's steps and rewards are sure enough to say why nothing is learned."""
        steps, bootstraps = self.alignment.steps, (self.reading.how != How.NOTHING).any()
        were_paid = steps is not None and not np.isnan(steps.reward).any()
        each_used = self.alignment.span == 1 and bool(bootstraps)
        return self.knows_steps and (were_paid or each_used) and not self.has_worth_at_ends

    @property
    def has_worth_at_ends(self) -> bool:
        """Whether the script puts its rewards in the values of states that it never leaves."""
        reading, journey = self.reading, self.journey
        final = ~np.isin(reading.next_state, journey.state) & (reading.next_state >= 0)
        final &= ~self.of_step(journey.goes_on | journey.truncated & journey.flagged, False)
        return bool((final & (reading.weight * reading.next_value != 0)).any())

    @cached_property
    def preference(self) -> int:
        """1 if its choices clearly favour high values, −1 if low ones, or else 0."""
        rows = np.arange(len(self.log))
        return Choices(self.log, self.init, rows).preference if self.knows_steps else 0

    @cached_property
    def init(self) -> float:
        """The value that cells start at, if nearly all start alike."""
        first = self.before[np.unique(self.run.stores.cell, return_index=True)[1]]
        values, counts = np.unique(first[~np.isnan(first)], return_counts=True)
        return (
            float(values[counts.argmax()])
            if counts.sum() and counts.max() > 0.8 * counts.sum()
            else np.nan
        )

    @cached_property
    def rows(self) -> Ints:
        """The log's row for each step of the journey. A step that cannot be placed has none."""
        return np.asarray(self.placed.cumsum() - 1)

    @cached_property
    def placed(self) -> Bools:
        return np.asarray((self.journey.state >= 0) & (self.journey.action >= 0))

    @cached_property
    def log(self) -> Log:
        return as_log(self)

    def values_ahead(self, updates: Ints, states: Ints, table: Ints | None = None) -> Floats:
        """[update, action]: what some states' rows held just before some updates; NaN if barred."""
        table = self.log.updates.table[updates] if table is None else table
        rows = self.log.history.rows(updates, table, np.maximum(states, 0))
        rows = np.where(np.isnan(rows), self.init, rows)
        barred = (states < 0)[:, None] if self.log.legal is None else ~self.log.legal[states]
        return np.where(barred | (states < 0)[:, None], np.nan, rows)

    @cached_property
    def rewards_used(self) -> Floats:
        """The reward, or the sum of rewards, that each update moved its value towards."""
        reading = self.reading
        return np.where(reading.step == 0, reading.reward, reading.rest / reading.step)

    @cached_property
    def rewards_paid(self) -> Floats:
        """By the environment: at its own step, or else the last time that its pair was tried."""
        journey, reading = self.journey, self.reading
        latest, placed = np.full(self.log.shape, np.nan), self.placed
        latest[journey.state[placed], journey.action[placed]] = journey.reward[placed]
        paid = self.of_step(journey.reward, latest[reading.state, reading.action])
        return np.asarray(self.sign * paid)

    @cached_property
    def may_take_turns(self) -> bool:
        """Whether it may be a game of two, where the next value is the opponent's.

        Such games never come back to a state.
        """
        log = self.log
        visits = log.episode.astype(np.int64) * len(log.states) + log.state
        stays = (log.state == log.next_state) & ~log.terminated
        return not (self.world or stays.any() or len(np.unique(visits)) < 0.98 * len(visits))


def experience_of(run: Run) -> Experience:
    steps = steps_of(run)
    layout = Layout(run, steps)
    paid = np.full(len(run.stores), np.nan)
    if steps:
        paid = steps.reward[np.maximum(steps.clock.searchsorted(run.stores.clock) - 1, 0)]
    spreading = _spreading(run)
    roles = roles_of(run, layout, paid, spreading)
    reading = read(run, layout, roles)
    alignment = aligned(run, layout, reading, steps)
    if alignment.span > 1:  # no one term is the reward
        unknown = np.full(len(reading), np.nan)
        reading = replace(reading, reward=unknown, reward_weight=unknown, closed=unknown > 0)
    journey = journey_of(layout, reading, alignment)
    spreads = np.isin(run.stores.formula, list(spreading))
    experience = Experience(run, layout, roles, reading, alignment, journey, spreads)
    if _has_costs(experience):
        return replace(experience, reading=_negated(reading), sign=-1)
    return experience


def _spreading(run: Run) -> set[int]:
    """The formulas of the lines that pass one TD error to many cells."""
    also, lines = run.also, set()
    for number, updates in run.used.items():
        clocks, formula = run.stores.clock[updates], run.formulas[number]
        several = (run.stores.cell[updates] < 0).any() or np.isin(clocks, also[:, 0]).any()
        if several and formula.has_factor_by_cell:
            lines.add(formula.store_number)
    return {number for number in run.used if run.formulas[number].store_number in lines}


def _has_costs(experience: Experience) -> bool:
    """Whether it seeks low values throughout. Gymnasium's own worlds pay rewards."""
    run, reading = experience.run, experience.reading
    scanned = run.watched.facts[messages.SCANNED]
    sought = {how for table in run.tables for how, _ in scanned.get(table, ())}
    if not sought & {spellings.MIN, spellings.ARGMIN} or sought & {spellings.MAX, spellings.ARGMAX}:
        return False
    paid = experience.of_step(experience.journey.reward, np.nan)
    as_paid = share(np.isclose(experience.rewards_used, paid), paid != 0) > 0.5
    if as_paid and experience.world and not (reading.how == How.MIN).any():
        return False
    return experience.preference <= 0


def _negated(reading: Reading) -> Reading:
    names = "old", "subtracted", "next_value", "bound", "rest", "reward"
    negated: dict[str, Any] = {name: -getattr(reading, name) for name in names}
    return replace(reading, how=np.where(reading.how == How.MIN, How.MAX, reading.how), **negated)
