"""Rules whose target sums several rewards: Monte Carlo and n-step. The kth weighs γᵏ."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, islice
from math import isnan
from typing import NamedTuple

from qtui.engine.checking.evidence import Check
from qtui.engine.checking.scripts import blame, steps
from qtui.engine.checking.scripts.rewards import OWN_WORD
from qtui.engine.checking.scripts.runs import Run
from qtui.engine.checking.scripts.shares import ALL, FEW, MOST, OFTEN, close, grouped, sample, share
from qtui.engine.checking.scripts.updates import Step, Update
from qtui.engine.checking.scripts.watched import nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.bursts import PATIENCE
from qtui.engine.watching.tape import KIND, NUMBER, PARTS, SITE

TRIED = 4  # functions that are tried as the step, and numbers in the targets that are tried as γ


class Episode:
    def __init__(self, steps: list[Step], gamma: float, carried: float) -> None:
        self.carried = carried  # the whole return of the episode before, if that is never cleared
        self.gamma, self.rewards = gamma, [step.reward for step in steps]
        self.totals = list(accumulate(self.rewards, initial=0.0))
        self.forwards = list(accumulate(self.rewards, self._added))
        self._onward = [*accumulate(reversed(self.rewards), self._added, initial=0.0)][::-1]
        self.scale = max(map(abs, self._onward))

    def _added(self, total: float, reward: float) -> float:
        return reward + self.gamma * total

    def sum(self, first: int, stop: int) -> float:
        return float(self._onward[first] - self.gamma ** (stop - first) * self._onward[stop])


# The sum of the rewards from step `t` to `stop`: the textbook's, and then the known mistakes.
Formula = tuple[str, Callable[[Episode, int, int], float]]
FORMULAS: list[Formula] = [
    ("", Episode.sum),
    ("reward-for-return", lambda e, t, stop: e.rewards[t]),
    ("return-from-the-start", lambda e, t, stop: e.sum(0, stop)),
    ("return-from-the-start", lambda e, t, stop: e.gamma**t * e.sum(t, stop)),
    ("return-summed-forwards", lambda e, t, stop: e.forwards[t]),
    ("return-skips-reward", lambda e, t, stop: e.sum(t + 1, stop)),
    ("return-skips-reward", lambda e, t, stop: e.gamma * e.sum(t + 1, stop)),
    ("return-skips-reward", lambda e, t, stop: e.sum(t, stop - 1)),
    ("return-discounts-reward", lambda e, t, stop: e.gamma * e.sum(t, stop)),
    ("return-discounts-reward", lambda e, t, stop: e.gamma * (e.totals[stop] - e.totals[t])),
    ("return-not-cleared", lambda e, t, stop: e.sum(t, stop) + e.gamma ** (stop - t) * e.carried),
]


def _episodes(credits: "list[Credit]", gamma: float) -> dict[int, Episode]:
    found, carried = {}, 0.0
    for key, own in {id(credit.steps): credit.steps for credit in credits}.items():
        found[key] = episode = Episode(own, gamma, carried)
        carried = episode.sum(0, len(own)) + gamma ** len(own) * carried
    return found


class Credit(NamedTuple):
    """An update, with the steps of its episode that it may be for."""

    update: Update
    steps: list[Step]
    visits: list[int]
    stop: int  # how many of the steps had been taken

    def visit(self, episode: Episode, formula: Formula, span: int | None) -> int | None:
        """The step for which this formula gives the update's rewards."""
        for t in self.visits:
            is_due = span in (None, self.stop - t) or len(self.steps) == self.stop < t + (span or 0)
            if is_due and close(
                formula[1](episode, t, self.stop), self.update.reward, episode.scale
            ):
                return t
        return None


def check_returns(run: Run) -> bool:
    """Whether the targets are such sums at all, right or wrong."""
    candidates = [steps.link(found) for found in islice(steps.candidates(run), TRIED)]
    if any(_judge_as_returns(run, found) for found in candidates):
        return True
    # A table's keys need not be the world's states. Then any step of the episode may be meant.
    paying = (own for own in candidates if not isnan(own[0].reward))
    blind = ([replace(s, state=None, action=None, went=None) for s in own] for own in paying)
    is_whole = not any(update.ahead for update in run.updates)
    return is_whole and any(_judge_as_returns(run, steps.link(found)) for found in blind)


def _judge_as_returns(run: Run, found: list[Step]) -> bool:
    is_paid = not isnan(found[0].reward)
    is_placed = share(step.went is not None for step in found) > MOST
    credits = list(_credits(run, found, is_placed or not is_paid))
    later = [credit for credit in credits if credit.steps is not credits[0].steps]
    if later and len(credits[0].steps) >= PATIENCE:  # its last steps may not have been watched
        credits = later
    spans = Counter(c.stop - t for c in credits if c.update.discount for t in c.visits)
    span = min(spans, key=lambda n: (-spans[n], n), default=None)
    if span == 1 or len(credits) <= MOST * len(run.updates) or not (is_placed or run.picks):
        return False
    if share(_may_be_return(credit) for credit in credits) <= MOST:
        return False
    if not is_paid and len({id(credit.steps) for credit in credits}) > ALL * len(credits):
        return False
    for credit in () if is_paid else credits:  # only the last step may pay, by the script's word
        for step in credit.steps if isnan(credit.steps[0].reward) else ():
            step.reward = 0.0
        if credit.stop - 1 in credit.visits:
            credit.steps[-1].reward = credit.update.reward
    if not (fit := _fit(run, credits, span, FORMULAS if is_paid and is_placed else FORMULAS[:1])):
        return False
    learned = {credit.steps[0].episode for credit in credits}
    run.steps = [step for step in found if step.episode in learned]
    run.span, run.sees_arrivals = span, True
    _judge(run, credits, *fit)
    if not (is_paid and found[0].is_witness):
        run.doubt(Check.REWARD, OWN_WORD)
    return True


def _may_be_return(credit: Credit) -> bool:
    """An n-step target adds up rewards. A whole return is known only once its episode is over."""
    rest = credit.update.rest
    if credit.update.ahead:
        return len(rest) != 1 or bool(rest[0].source[PARTS])
    return credit.stop == len(credit.steps)


def _credits(run: Run, found: list[Step], by_state: bool) -> Iterator[Credit]:
    episodes = grouped((step.episode, step) for step in found)
    index = {step: t for own in episodes.values() for t, step in enumerate(own)}
    visits = grouped(((step.episode, step.state), index[step]) for step in found)
    for update in run.updates:
        taken = bisect(found, update.store.clock, key=lambda step: step.clock)
        if taken and found[taken - 1].episode[3] == update.store.burst:
            turn, stop = found[taken - 1].episode, index[found[taken - 1]] + 1
            own = episodes[turn]
            # No step says where an episode began, so the first may be for any state.
            same = visits.get((turn, update.state), []) + [0] * (own[0].state is None)
            same = same if by_state or update.ahead else list(range(stop))
            earlier = [t for t in same if t < stop and own[t].action in (None, update.action)]
            yield Credit(update, own, earlier[-(FEW**2) :] if update.ahead else earlier, stop)


def _fit(
    run: Run, credits: list[Credit], span: int | None, formulas: list[Formula]
) -> tuple[float, Formula] | None:
    """The γ and the first formula that give nearly all the targets."""
    updates = (credit.update for credit in sample(credits))
    terms = [term for update in updates for term in update.rest + update.ahead]
    tops = (top for term in terms for top in (term.node, *term.factors))
    nodes = (node for top in tops for node in nodes_in(top, 3 * FEW))
    numbers = Counter(node[NUMBER] for node in nodes if not node[PARTS] and 0 < node[NUMBER] < 1)
    gammas = [*(number for number, _ in numbers.most_common(TRIED)), 1.0]
    telling = sample([c for c in credits if c.update.reward or c.steps[-1].reward] or credits)
    sums = {gamma: _episodes(credits, gamma) for gamma in gammas}
    for formula in formulas:
        fits = {}
        for gamma in reversed(gammas):
            visits = (c.visit(sums[gamma][id(c.steps)], formula, span) for c in telling)
            fits[gamma] = share(visit is not None for visit in visits)
        if max(fits.values()) >= (1 - OFTEN if formula[0] else ALL):
            return max(fits, key=fits.__getitem__), formula
    return None


def _judge(run: Run, credits: list[Credit], gamma: float, formula: Formula) -> None:
    run.gamma, name, site = gamma, formula[0], credits[0].steps[0].site or 0
    # A script's own list may pair each state with the reward that led to it.
    appends = (e for e in run.within(tape.CALL) if e.site == site and isinstance(e.details[0], int))
    is_late = formula is FORMULAS[5] and run.watched.sites[site].kind == "Call" and any(appends)
    episodes = _episodes(credits, gamma)
    wrong = []
    for credit in credits:
        update, episode = credit.update, episodes[id(credit.steps)]
        right = credit.visit(episode, formula if is_late else FORMULAS[0], run.span)
        t = credit.visit(episode, formula, run.span) if right is None else right
        update.step = credit.steps[credit.stop - 1]
        wrong += [update] if right is None else []
        if t is not None:
            update.rewards, update.span = episode.sum(t + is_late, credit.stop), credit.stop - t
            if run.steps[0].went is not None:
                credit.steps[t].state, credit.steps[t].action = update.state, update.action
    longer = [update for update in run.updates if update.span > 1 and update.reward]
    if name and not is_late:
        run.blame(name, wrong, _site(run, wrong[0], name))
    elif len(wrong) > (1 - ALL) * len(credits):
        run.doubt(Check.SUM, "some targets are not the sum of the rewards that followed")
    elif gamma == 1 and longer:
        run.blame_spare_discount(longer, _site(run, longer[0], ""))
    ahead = [update for update in run.updates if update.discount and update.span > 1]
    others = [update for update in ahead if not close(update.discount, gamma**update.span)]
    if len(others) > MOST * len(ahead) and not run.faults:
        run.blame("n-step-discount", others, others[0].ahead[0].use[0])
    run.confirm(Check.REWARD)
    _check_visits(run, credits, is_late)


def _check_visits(run: Run, credits: list[Credit], is_late: bool) -> None:
    """Each state that an episode visits is credited, at its first visit at least."""
    episodes = list(grouped((id(credit.steps), credit) for credit in credits).values())[:-1]
    visited = ({step.state for step in own[0].steps[: -1 if is_late else None]} for own in episodes)
    pairs = zip(episodes, visited, strict=True)
    missed = [own for own, states in pairs if states - {None, *(c.update.state for c in own)}]
    if not any(step.went for step in run.steps):
        run.doubt(Check.CELL, "no call showed which states an episode visited")
    elif share(own[0].steps[-1].went in {c.update.state for c in own} for own in episodes) >= ALL:
        run.doubt(Check.CELL, "the state that an episode ends in is updated too")
    elif len(missed) <= max(run.watched.gaps, (1 - ALL) * len(episodes)):
        run.confirm(Check.CELL)
    elif any(len(own) > 1 for own in episodes):
        run.doubt(Check.CELL, "some states that an episode visited get no update")
    else:
        first = missed[0][0].update.store
        run.blame("visits-not-credited", [own[0].update for own in missed], max(first.turn[1], 0))


def _site(run: Run, update: Update, name: str) -> int:
    term = update.rest[0]
    sums = [node for node in nodes_in(term.node, TRIED) if node[KIND] in (tape.ADD, tape.MULTIPLY)]
    if name == "reward-for-return" or not sums:
        hops = blame.assignments(run.watched, tape.trail_of(term.node))
        is_in_loop = hops and run.watched.sites[hops[-1]].loop == update.store.turn[1]
        return hops[-1] if is_in_loop else term.use[0]
    loop = run.watched.sites[sums[0][SITE]].loop
    return loop if name == "return-summed-forwards" and loop >= 0 else int(sums[0][SITE])
