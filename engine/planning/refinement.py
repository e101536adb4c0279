"""Iterative refinement: the error of computed values is itself a world to solve.

Pay each pair its advantage, Q(s,a) − V(s), in place of its reward. The best policies stay the
same and each cycle gains what it did, but a state is now worth V* − V. The large numbers are
gone, so a gain that they hid comes to light. Rounding leaves each advantage in a little doubt.
Counted against the agent, that gives the least that V* can be; counted for it, the most.
"""

from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.planning.best_first import best_first
from qtui.engine.planning.iteration import STOP, improve
from qtui.engine.planning.model import Model
from qtui.engine.planning.structure import loops

MOST_ROUNDS = 4  # each finds about 14 more digits, and one or two are usual
MOST_TRIES = 12


@dataclass(frozen=True, eq=False)
class Advantages:
    """A model whose rewards are advantages over some values, each to within its `doubt`."""

    model: Model
    gamma: float
    doubt: Floats

    def less(self, values: Floats) -> "Advantages":
        """The advantages that are left once each state's value has risen by `values`.

        Only differences of values are added up. A step between two states of nearly the same
        value so keeps all its digits, however large that value is.
        """
        model, gamma = self.model, self.gamma
        rises = gamma * (values[model.heads] - values[model.tails])
        lost = model.leak(gamma) * values[:, None]
        gross = np.abs(model.rewards) + model.mean(np.abs(rises)) + np.abs(lost)
        doubt = self.doubt + model.precision * np.where(model.available, gross, 0.0)
        return Advantages(model.paying(model.rewards + model.mean(rises) - lost), gamma, doubt)

    @property
    def least(self) -> Model:
        return self.model.paying(self.model.rewards - self.doubt)

    @property
    def most(self) -> Model:
        return self.model.paying(self.model.rewards + self.doubt)

    def swing(self, ahead: Floats, here: Floats) -> Floats:
        """What each pair gains if the next states rise by `ahead`, and its own falls by `here`."""
        model = self.model
        moved = np.where(model.heads == model.tails, 0.0, ahead[model.heads] + here[model.tails])
        return self.gamma * model.mean(moved) + model.leak(self.gamma) * here[:, None]

    @np.errstate(invalid="ignore")
    def may_be_best(self, room: Floats) -> Bools:
        """The pairs that may be optimal, if each state is worth from 0 to `room`."""
        return self.most.rewards + self.doubt + self.swing(room, np.zeros_like(room)) >= 0


def refine(rest: Advantages, order: Ints) -> tuple[Floats, Ints, Advantages]:
    """A lower bound on the values of `rest`, a policy that earns it, and the advantages left over.

    The values are +inf on a cycle that surely gains.
    """
    total = np.zeros(len(order))
    for _ in range(MOST_ROUNDS):
        values, policy = improve(rest.least, rest.gamma, np.full(len(order), STOP), order)
        total += values
        if not (values.any() and np.isfinite(values).all()):
            break
        rest = rest.less(values)
        if (rest.model.rewards <= 2 * rest.doubt).all():
            break
    return total, policy, rest


@np.errstate(invalid="ignore")
def rough_headroom(rest: Advantages, order: Ints, spare: Floats, known: Floats) -> Floats:
    """A quick upper bound on the values of `rest`, or inf. `known` is one where it is finite.

    Each pair is paid a `spare` amount more. Values that no pair would raise by more than that
    are an upper bound, so the search for them can stop early.
    """
    is_known, given = np.isfinite(known), np.where(np.isfinite(known), known, 0.0)
    rewards = rest.most.rewards + spare + rest.gamma * rest.model.expect(given)
    paid = rest.model.paying(np.where(is_known[:, None], -np.inf, rewards))
    room, _ = improve(paid, rest.gamma, np.full(len(order), STOP), order, enough=0.9 * spare)
    left = Advantages(paid, rest.gamma, np.zeros_like(spare)).less(room)
    return room + given if (left.most.rewards <= spare).all() else np.full(len(order), np.inf)


def headroom(rest: Advantages, order: Ints, useless: float) -> Floats:
    """A tight upper bound on the values of `rest`, or inf if none below `useless` can be proved.

    Each pair is paid its doubt twice, and the spare one must cover the rounding of this search.
    At γ = 1, doubt would add up without end on a cycle that neither gains nor loses. Such a
    cycle is taken to cancel exactly. Its states then count as one, with all their ways out.
    """
    level, spare = (rest.most.rewards >= 0) & (rest.gamma == 1), rest.doubt
    for _ in range(MOST_TRIES):
        inside, labels = loops(rest.model, level)
        spread = _spread(rest, inside, labels)
        widest = np.zeros(len(labels))  # any state of a cycle may be the one that is worth 0
        np.maximum.at(widest, labels, spread)
        above = spread + widest[labels]
        most = rest.most.rewards + spare + rest.swing(above, spread)
        merged = rest.model.paying(np.where(inside, 0.0, most))
        values, policy, left = refine(Advantages(merged, rest.gamma, np.zeros_like(most)), order)
        if not np.isfinite(values).all():
            level |= loops(merged, merged.taken(policy))[0]
        elif values.max() > useless:
            break
        elif ((needed := left.most.rewards) <= spare)[~inside].all():
            return values + above
        else:
            spare = np.maximum(spare, 4 * np.where(inside, 0.0, needed))
    return np.full(len(order), np.inf)


def _spread(rest: Advantages, inside: Bools, labels: Ints) -> Floats:
    """How far each state's worth may be from that of the state that labels its cycles."""
    ways = inside & (labels != np.arange(len(labels)))[:, None]
    if not ways.any():
        return np.zeros(len(labels))
    walk = rest.model.paying(-np.abs(rest.model.rewards) - rest.doubt).only(ways)
    order, policy = best_first(walk, 1.0)
    return -improve(walk, 1.0, policy, order)[0]
