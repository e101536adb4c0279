"""The next value that a run's rule asks for, and the ways in which the run takes another."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.habits import FROM_NEXT_STATE, identified
from qtui.engine.checking.scripts.journey import ENOUGH
from qtui.engine.checking.scripts.layout import SEVERAL, name_of
from qtui.engine.checking.scripts.lookahead import BLOCK, Lookahead, best_of
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.suspicions import Blame, Suspicion, known
from qtui.engine.watching import messages


class Bootstraps(Lookahead):
    def __init__(self, experience: Experience, meant: Bootstrap | None) -> None:
        super().__init__(experience)
        self.found, self._habit = identified(self)
        self.kind = meant or self.found

    def suspicions(self) -> Iterator[Suspicion]:
        yield from (of_the_state := list(self._of_the_state()))
        yield from self._of_the_reduction()
        if self._habit and not any(each.evident for each in of_the_state):
            yield self._habit
        if self.kind != self.found and self.kind is not Bootstrap.STATE:
            yield self._another_rule()

    @cached_property
    def values(self) -> Floats:
        """The next value that the rule asks for. NaN where that cannot be known."""
        reading, values = self.reading, np.array(self.reading.next_value)
        suspect = ~self.used | ~self.at_right_state
        suspect |= np.isin(reading.how, (How.MIN, How.ARGMAX, How.SUM, How.LOOSE))
        for suspicion in self.suspicions():
            suspect |= suspicion.where
        is_checked = self.kind not in (Bootstrap.TAKEN, Bootstrap.STATE)
        suspect |= self.missing | (self.picks & is_checked & ~self.experience.spreads)
        ends = self.experience.of_step(self.experience.journey.terminated, False)
        updates = np.flatnonzero(suspect & ~ends)
        blocks = len(updates) * len(self.experience.layout.actions) // BLOCK + 1
        for block in np.array_split(updates, blocks):
            values[block] = self._asked_for(block)
        return values

    def _asked_for(self, updates: Ints) -> Floats:
        reading, experience = self.reading, self.experience
        rows, read = (
            experience.values_ahead(updates, self.state[updates]),
            reading.next_value[updates],
        )
        believed = (self.used & self.at_right_state & ~self.missing)[updates]
        if self.kind is Bootstrap.OTHER_TABLE:
            other = experience.values_ahead(
                updates, self.state[updates], 3 - reading.table[updates]
            )
            chosen = np.where(rows == best_of(rows)[:, None], other, np.nan)
            return np.where((chosen == read[:, None]).any(axis=1), read, best_of(chosen))
        if self.kind is Bootstrap.TAKEN:
            same = (
                (reading.how[updates] == How.CELL) & (self.taken[updates] < 0) & (not self._habit)
            )
            action = np.where(same, reading.next_action[updates], self.taken[updates])
            return np.where(action < 0, np.nan, rows[np.arange(len(rows)), action])
        if self.kind is Bootstrap.MEAN:
            low, high = -best_of(-rows), best_of(rows)
            is_mean = believed & (self.found is Bootstrap.MEAN) & (reading.how[updates] != How.SUM)
            within = is_mean & (low - 1e-6 * abs(low) <= read) & (read <= high + 1e-6 * abs(high))
            guess = np.where(is_mean, np.nan, np.nanmean(rows, axis=1))
            return np.where(within, read, np.where(low == high, low, guess))
        beats_all = believed & self.picks[updates] & self.is_best(updates, rows, read)
        return np.where(beats_all, read, best_of(rows))

    def _of_the_state(self) -> Iterator[Suspicion]:
        reading, experience = self.reading, self.experience
        elsewhere = self.used & ~self.at_right_state
        if (several := elsewhere & (reading.next_state == SEVERAL) & (reading.group >= 0)).any():
            whole = self.has_trait(messages.WHOLE).any()
            over = "the whole table" if whole else "several states' values"
            says = f"the target bootstraps from the max of {over}, not of the next state's row"
            name = "max-over-whole-table" if whole else "max-over-several-states"
            if whole or not experience.layout.state_values:
                yield Suspicion(
                    Mistake(name, says, FROM_NEXT_STATE), several, Blame.BOOTSTRAP, True
                )
        elsewhere &= reading.next_state >= 0
        last = experience.of_step(~experience.journey.goes_on, False)
        if not (known_other := elsewhere & (self.state >= 0)).any():
            return
        if share(last, known_other) == 1:
            yield Suspicion(known("bootstrap-across-reset"), known_other, Blame.BOOTSTRAP)
        elif share(reading.next_state == reading.state, known_other) > 0.99:
            says = "the target bootstraps from the state that was left, not from the one reached"
            is_max = share(reading.how == How.MAX, known_other) > 0.5
            mistake = known("max-over-wrong-state", "" if is_max else says)
            yield Suspicion(mistake, elsewhere, Blame.BOOTSTRAP, evident=True)
        else:
            says = "the target bootstraps from another state than the one that the step reached"
            yield Suspicion(known("max-over-wrong-state", says), known_other, Blame.BOOTSTRAP)

    def _of_the_reduction(self) -> Iterator[Suspicion]:
        reading, used = self.reading, self.used
        how = np.where(used, reading.how, How.NOTHING)
        yield Suspicion(known("argmax-for-max"), how == How.ARGMAX, Blame.REDUCTION, evident=True)
        if not ((how == How.MAX).any() and self.experience.may_take_turns):
            yield Suspicion(known("worst-for-best"), how == How.MIN, Blame.REDUCTION, evident=True)
        floored = (how == How.MAX) & (reading.next_value == reading.bound) & (reading.bound == 0)
        yield Suspicion(known("max-starts-at-zero"), floored, Blame.REDUCTION)
        if self.experience.init != 0:
            yield Suspicion(known("new-state-reads-zero"), self.missing, Blame.BOOTSTRAP)
        summed = Mistake(
            "sum-for-max",
            "the target adds up all of the next state's values",
            "Take their max for Q-learning, or weigh them by the policy for Expected SARSA.",
        )
        yield Suspicion(summed, (how == How.SUM) & (reading.weight > reading.step), Blame.REDUCTION)
        if self._left_out is not None:
            says = f"the max leaves out action {self._left_out[0]}, although the agent takes it"
            mistake = Mistake("max-leaves-out-action", says, FROM_NEXT_STATE)
            yield Suspicion(mistake, self._left_out[1], Blame.BOOTSTRAP)

    @cached_property
    def _left_out(self) -> tuple[str, Bools] | None:
        """An action that is taken, and that no max ever takes in."""
        reading, layout = self.reading, self.experience.layout
        maxes = (
            (reading.how == How.MAX) & (reading.next_state >= 0) & self.has_trait(messages.PLAIN)
        )
        groups = self.experience.run.watched.groups
        cells = [cell for g in np.unique(reading.group[maxes]).tolist() for cell in groups[g].cells]
        counts = np.bincount(reading.action[np.isin(reading.state, reading.next_state[maxes])])
        never = np.setdiff1d(np.flatnonzero(counts >= 4 * ENOUGH), layout.cells.action[cells])
        rare = len(layout.actions) > 20 or (
            self.experience.run.is_keyed_by_pairs and len(never) > 2
        )
        return (name_of(list(layout.actions)[never[0]]), maxes) if len(never) and not rare else None

    def _another_rule(self) -> Suspicion:
        names = {
            (Bootstrap.BEST, Bootstrap.TAKEN): "sarsa-target-in-q-learning",
            (Bootstrap.TAKEN, Bootstrap.BEST): "q-learning-target-in-sarsa",
            (Bootstrap.MEAN, Bootstrap.BEST): "q-learning-target-in-sarsa",
        }
        other = Mistake(
            "other-rule",
            f"the target bootstraps from {self.found.value}, and not from {self.kind.value}",
            f"Bootstrap from {self.kind.value}, or leave out --algo.",
        )
        name = names.get((self.kind, self.found))
        return Suspicion(known(name) if name else other, self.used, Blame.BOOTSTRAP)
