"""One run of a script, read and laid out as the log that the judge takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints, Records
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.scripts.alignment import Alignment, aligned, share
from qtui.engine.checking.scripts.journey import Journey, journey_of
from qtui.engine.checking.scripts.layout import Layout, name_of
from qtui.engine.checking.scripts.reading import How, Reading, read
from qtui.engine.checking.scripts.roles import Roles, roles_of
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.steps import steps_of
from qtui.engine.learning.agent import NONE
from qtui.engine.logs.log import CELL, Log, Setup, Updates
from qtui.engine.watching import messages, spellings

END = "(end)"  # the state after a step whose script never looks at where it led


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
        return np.asarray(self._placed.cumsum() - 1)

    @cached_property
    def _placed(self) -> Bools:
        return np.asarray((self.journey.state >= 0) & (self.journey.action >= 0))

    @cached_property
    def log(self) -> Log:
        reading, layout = self.reading, self.layout
        steps = self._steps() if self.knows_steps or self._placed.all() else self._stand_ins()
        row = steps.pop("row")
        state, action = np.maximum(reading.state, 0), np.maximum(reading.action, 0)
        updates = Updates(row, state, action, self.before, self.after, np.maximum(reading.table, 0))
        states = tuple(map(name_of, layout.states))
        if (steps["next_state"] < 0).any():
            steps["next_state"] = np.where(
                steps["next_state"] < 0, len(states), steps["next_state"]
            )
            states += (END,)
        return Log(
            **steps,
            source=str(self.run.watched.script),
            states=states,
            actions=tuple(map(name_of, layout.actions)),
            updates=updates,
            seen=self._sights(),
            legal=self._legal(len(states)),
            setup=self._setup(),
            costs=self.sign < 0,
            state_values=layout.state_values,
        )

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
        latest, placed = np.full(self.log.shape, np.nan), self._placed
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

    def _steps(self) -> dict[str, Any]:
        journey, kept = self.journey, np.flatnonzero(self._placed)
        goes_on = journey.goes_on & np.roll(self._placed, -1)
        reward = np.array(journey.reward, float) * self.sign
        if self.alignment.span == 1 and (self.reading.how != How.NOTHING).any():
            # What counts is the reward that was learned from, which a script may have shaped.
            reading, mine = self.reading, journey.update
            as_named = np.isfinite(reading.reward) & ~(reading.reward_weight == reading.step)
            used = np.where(as_named, reading.reward, self.rewards_used)[mine]
            shaped = (mine >= 0) & np.isfinite(used) & ~np.isclose(used, reward, 1e-5, 1e-9)
            reward = np.where(shaped & reading.readable[mine], used.round(12), reward)
        return {
            "row": np.maximum(self.rows[self.alignment.latest], 0),
            "episode": np.append(0, (~goes_on[kept][:-1]).cumsum()),
            "state": journey.state[kept],
            "action": journey.action[kept],
            "reward": np.nan_to_num(reward[kept]),
            "next_state": journey.next_state[kept],
            "terminated": journey.terminated[kept],
            "truncated": (~goes_on & ~journey.terminated)[kept],
            "unsure_end": (journey.unsure_end & journey.terminated)[kept],
            "overran": (journey.terminated & journey.goes_on)[kept],
        }

    def _stand_ins(self) -> dict[str, Any]:
        reading, each = self.reading, np.arange(len(self.reading))
        return {
            "row": each,
            "episode": each,
            "state": np.maximum(reading.state, 0),
            "action": np.maximum(reading.action, 0),
            "reward": np.nan_to_num(self.rewards_used),
            "next_state": np.maximum(reading.next_state, NONE),
            "terminated": reading.next_state < 0,
            "truncated": reading.next_state >= 0,
        }

    def _sights(self) -> Records:
        """The cells that no update wrote. The others show their first value when one does."""
        watched, cells = self.run.watched, self.layout.cells
        _, cell, value = watched.rows(messages.SIGHTS, 3).T
        cell = cell.astype(int)
        chosen = (cells.action[cell] >= 0) & (cells.table[cell] == 0) & ~self.run.written[cell]
        sights = np.zeros(chosen.sum(), CELL)
        sights["state"], sights["action"] = cells.state[cell[chosen]], cells.action[cell[chosen]]
        sights["value"] = self.sign * value[chosen]
        return sights

    def _legal(self, states: int) -> Bools | None:
        """A state allows what was taken there, and what a max over its values took in."""
        reading, cells, groups = self.reading, self.layout.cells, self.run.watched.groups
        legal = np.zeros((states, len(self.layout.actions)), bool)
        for number in np.unique(reading.group[reading.next_state >= 0]).tolist():
            if number >= 0 and groups[number].trait == messages.PLAIN:
                members = list(groups[number].cells)
                legal[cells.state[members], cells.action[members]] = True
        held = np.flatnonzero(cells.action >= 0)
        in_table = np.zeros_like(legal)
        in_table[cells.state[held], cells.action[held]] = True
        if self.run.is_keyed_by_pairs:
            in_table[:] = True
        in_table[~in_table.any(axis=1)] = True
        legal = np.where(legal.any(axis=1, keepdims=True), legal, in_table)
        legal[reading.state, reading.action] = True
        return None if legal.all() else legal

    def _setup(self) -> Setup:
        _, name, arguments, max_steps = self.world or ("", "", {}, 0)
        return Setup(len(self.layout.actions), self.run.dtype, name, arguments, max_steps)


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
