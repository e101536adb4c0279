"""What a run takes from the next state: which rule that makes it, and what the rule would take."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.journey import ENOUGH
from qtui.engine.checking.scripts.layout import SEVERAL, name_of
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import close
from qtui.engine.checking.scripts.suspicions import Blame, Suspicion, known
from qtui.engine.learning.agent import NONE
from qtui.engine.watching import messages

SAMPLE = 20_000  # updates that are enough to tell one habit from another
BLOCK = 2_000_000  # values looked up at once
MEANS = How.MEAN, How.SUM, How.MIXTURE
FROM_NEXT_STATE = "Bootstrap from the row of the state that the step led to: max(Q[next_state])."

MEAN_FOR_MAX = Mistake(
    "mean-for-max",
    "the target takes the plain mean of the next values, though the agent prefers the best",
    "Take their max for Q-learning, or weigh them by the policy for Expected SARSA.",
)


def best_of(rows: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(rows, axis=1))


class Bootstraps:
    def __init__(self, experience: Experience, meant: Bootstrap | None) -> None:
        self._experience, reading = experience, experience.reading
        self._reading, journey, span = reading, experience.journey, experience.alignment.span
        stepped = experience.has_step & (span == 1)
        reached = np.where(
            stepped, experience.of_step(journey.next_state, NONE), reading.next_state
        )
        self.state = self._planned_states(np.where(reached < 0, NONE, reached))
        later = np.where(journey.goes_on, np.roll(journey.action, -1), NONE)
        self.taken = experience.of_step(later, NONE) if span == 1 else reading.next_action
        self._used = (reading.how != How.NOTHING) & (reading.weight != 0) & reading.readable
        self._at_right_state = (reading.next_state == self.state) & (self.state >= 0)
        self._at_right_state |= (reading.how == How.LOOSE) & (self.state >= 0)
        self._picks = self._used & np.isin(reading.how, (How.CELL, How.LOOSE))
        self.found, self._habit = self._identified()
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
        reading, values = self._reading, np.array(self._reading.next_value)
        suspect = ~self._used | ~self._at_right_state
        suspect |= np.isin(reading.how, (How.MIN, How.ARGMAX, How.SUM, How.LOOSE))
        for suspicion in self.suspicions():
            suspect |= suspicion.where
        is_checked = self.kind not in (Bootstrap.TAKEN, Bootstrap.STATE)
        suspect |= self._missing | (self._picks & is_checked & ~self._experience.spreads)
        ends = self._experience.of_step(self._experience.journey.terminated, False)
        updates = np.flatnonzero(suspect & ~ends)
        blocks = len(updates) * len(self._experience.layout.actions) // BLOCK + 1
        for block in np.array_split(updates, blocks):
            values[block] = self._asked_for(block)
        return values

    def _asked_for(self, updates: Ints) -> Floats:
        reading, experience = self._reading, self._experience
        rows, read = (
            experience.values_ahead(updates, self.state[updates]),
            reading.next_value[updates],
        )
        believed = (self._used & self._at_right_state & ~self._missing)[updates]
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
        beats_all = believed & self._picks[updates] & self._is_best(updates, rows, read)
        return np.where(beats_all, read, best_of(rows))

    def _is_best(self, updates: Ints, rows: Floats, values: Floats) -> Bools:
        """An action never taken in a state may be barred there, so it need not be beaten."""
        tried = np.where(self._tried[self.state[updates]], rows, np.nan)
        in_row = close(rows, values[:, None]).any(axis=1) | np.isnan(rows).any(axis=1)
        return in_row & (~(best_of(tried) > values) | close(best_of(tried), values))

    @cached_property
    def _tried(self) -> Bools:
        tried = np.zeros(self._experience.log.shape, bool)
        tried[self._reading.state, self._reading.action] = True
        return tried

    @cached_property
    def _missing(self) -> Bools:
        return self._has_trait(messages.MISSING)

    def _has_trait(self, trait: str) -> Bools:
        groups, used = self._experience.run.watched.groups, np.unique(self._reading.group)
        return np.isin(
            self._reading.group, [g for g in used if g >= 0 and groups[g].trait == trait]
        )

    def _planned_states(self, reached: Ints) -> Ints:
        """A replayed update that never leaves its state should go where that step once led."""
        experience, reading = self._experience, self._reading
        replayed = ~experience.has_step & (reading.next_state >= 0)
        if replayed.sum() < 50 or share(reading.next_state == reading.state, replayed) < 1:
            return reached
        journey, led_to = experience.journey, np.full(experience.log.shape, NONE)
        known_steps = (journey.state >= 0) & (journey.action >= 0)
        led_to[journey.state[known_steps], journey.action[known_steps]] = journey.next_state[
            known_steps
        ]
        return np.where(replayed, led_to[reading.state, reading.action], reached)

    def _identified(self) -> tuple[Bootstrap, Suspicion | None]:
        """The rule, and any habit in picking the next value that no rule has."""
        reading, experience = self._reading, self._experience
        if experience.layout.state_values:
            return Bootstrap.STATE, None
        if reading.table.any():
            return Bootstrap.OTHER_TABLE, self._of_two_tables()
        if share(reading.how == How.MEAN, self._used) > 0.99 and experience.preference > 0:
            return Bootstrap.BEST, Suspicion(MEAN_FOR_MAX, self._used, Blame.REDUCTION)
        if share(np.isin(reading.how, MEANS), self._used) > 0.5:
            return Bootstrap.MEAN, None
        if share(self._picks, self._used) <= 0.5:
            return Bootstrap.BEST, None
        updates = self._sample(self._picks & (self.state >= 0))
        action, values = reading.next_action[updates], reading.next_value[updates]
        if (action >= 0).any() and (self.taken[updates] >= 0).any():
            is_taken = share(action == self.taken[updates], self.taken[updates] >= 0)
            is_taken = is_taken > (0.7 if self._names_sarsa() else 0.99)
            if is_taken and not self._index_is_greedy():
                return Bootstrap.TAKEN, None
        if experience.spreads.any():  # the other cells' values are not at hand here
            return Bootstrap.BEST if self._index_is_greedy() else Bootstrap.TAKEN, None
        read_at = np.where(action >= 0, reading.next_state[updates], self.state[updates])
        rows = experience.values_ahead(updates, read_at)
        telling = best_of(rows) > -best_of(-rows)
        is_best = self._is_best(updates, rows, values) | close(best_of(rows), values)
        if share(is_best, telling | (values != 0)) > 0.98 or is_best.all():
            return Bootstrap.BEST, None
        return self._other_habit(updates, rows, telling)

    def _other_habit(
        self, updates: Ints, rows: Floats, telling: Bools
    ) -> tuple[Bootstrap, Suspicion | None]:
        reading, experience = self._reading, self._experience
        action, values = reading.next_action[updates], reading.next_value[updates]
        here, each = experience.values_ahead(updates, reading.state[updates]), np.arange(len(rows))
        is_cell, taken = bool((action >= 0).all()), self.taken[updates]
        top = best_of(rows)
        fixed = Mistake(
            "fixed-action-bootstrap",
            "the target always bootstraps from the same action of the next state",
            FROM_NEXT_STATE,
        )
        habits = (
            (
                "same-action-bootstrap",
                is_cell & (action == reading.action[updates]),
                Blame.BOOTSTRAP,
            ),
            (fixed, is_cell & (action == action[0]), Blame.BOOTSTRAP),
            (
                "best-action-of-wrong-state",
                is_cell & (here[each, action] == best_of(here)),
                Blame.NEXT_ACTION,
            ),
            ("worst-for-best", close(values, -best_of(-rows)), Blame.NEXT_ACTION),
            ("max-starts-at-zero", close(values, np.maximum(top, 0)), Blame.ZERO),
            ("max-over-wrong-state", (not is_cell) & close(values, best_of(here)), Blame.BOOTSTRAP),
            (
                "argmax-for-max",
                (not is_cell)
                & (rows[each, values.astype(int) % rows.shape[1]] == top)
                & (values % 1 == 0),
                Blame.BOOTSTRAP,
            ),
        )
        for mistake, holds, blame in habits:
            if share(holds) > 0.995 and len(updates) >= 4 * ENOUGH:
                mistake = known(mistake) if isinstance(mistake, str) else mistake
                on_policy = mistake.name == "same-action-bootstrap" and self._names_sarsa()
                kind = Bootstrap.TAKEN if on_policy else Bootstrap.BEST
                return kind, Suspicion(mistake, self._picks, blame)
        if is_cell or share(close(values, rows[each, taken]), taken >= 0) > 0.99:
            return Bootstrap.TAKEN, None
        return Bootstrap.MEAN, None

    def _sample(self, chosen: Bools) -> Ints:
        updates = np.flatnonzero(chosen)
        size = max(100, min(SAMPLE, BLOCK // len(self._experience.layout.actions)))
        return updates[:: len(updates) // size + 1]

    def _index_is_greedy(self) -> bool:
        terms = (term for roles in self._experience.roles.values() for term in roles.bootstrap)
        texts = [f"{term.text} {term.site.text}".lower() for term in terms]
        return any(word in text for text in texts for word in ("max", "best", "greedy", "star"))

    def _names_sarsa(self) -> bool:
        """Whether the file's name, or the function that updates, says so."""
        run = self._experience.run
        store = run.formulas[run.stores.formula[0]].store
        above = run.watched.source(store.file).split("\n")[: store.line]
        headings = [text for text in above if text.lstrip().startswith(("def ", "class "))]
        return "sarsa" in " ".join([Path(store.file).name, *headings[-1:]]).lower()

    def _of_two_tables(self) -> Suspicion | None:
        reading = self._reading
        same = self._used & (reading.next_table == reading.table)
        if any(share(same, self._used & (reading.table == table)) > 0.99 for table in (1, 2)):
            return Suspicion(known("double-q-one-table"), same, Blame.BOOTSTRAP, evident=True)
        for table in (1, 2):
            mine = self._used & (reading.table == table) & (self.state >= 0)
            updates = self._sample(mine)
            own, other = (
                self._experience.values_ahead(
                    updates, self.state[updates], np.full(len(updates), t)
                )
                for t in (table, 3 - table)
            )
            read = reading.next_value[updates]
            as_asked = ((own == best_of(own)[:, None]) & (other == read[:, None])).any(axis=1)
            if (~as_asked).sum() >= ENOUGH and share(close(read, best_of(other))) > 0.995:
                says = "the table that values the next action also picks it, so the bias is back"
                return Suspicion(known("double-q-one-table", says), mine, Blame.NEXT_ACTION)
        return None

    def _of_the_state(self) -> Iterator[Suspicion]:
        reading, experience = self._reading, self._experience
        elsewhere = self._used & ~self._at_right_state
        if (several := elsewhere & (reading.next_state == SEVERAL) & (reading.group >= 0)).any():
            whole = self._has_trait(messages.WHOLE).any()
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
        reading, used = self._reading, self._used
        how = np.where(used, reading.how, How.NOTHING)
        yield Suspicion(known("argmax-for-max"), how == How.ARGMAX, Blame.REDUCTION, evident=True)
        if not ((how == How.MAX).any() and self._experience.may_take_turns):
            yield Suspicion(known("worst-for-best"), how == How.MIN, Blame.REDUCTION, evident=True)
        floored = (how == How.MAX) & (reading.next_value == reading.bound) & (reading.bound == 0)
        yield Suspicion(known("max-starts-at-zero"), floored, Blame.REDUCTION)
        if self._experience.init != 0:
            yield Suspicion(known("new-state-reads-zero"), self._missing, Blame.BOOTSTRAP)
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
        reading, layout = self._reading, self._experience.layout
        maxes = (
            (reading.how == How.MAX) & (reading.next_state >= 0) & self._has_trait(messages.PLAIN)
        )
        groups = self._experience.run.watched.groups
        cells = [cell for g in np.unique(reading.group[maxes]).tolist() for cell in groups[g].cells]
        counts = np.bincount(reading.action[np.isin(reading.state, reading.next_state[maxes])])
        never = np.setdiff1d(np.flatnonzero(counts >= 4 * ENOUGH), layout.cells.action[cells])
        rare = len(layout.actions) > 20 or (
            self._experience.run.is_keyed_by_pairs and len(never) > 2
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
        return Suspicion(known(name) if name else other, self._used, Blame.BOOTSTRAP)
