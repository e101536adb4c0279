"""Assess sums of rewards: Monte Carlo's whole returns, and the n rewards of an n-step target."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.judge import Loop, Working
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, discounted
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.formulas import Kind
from qtui.engine.checking.scripts.roles import close
from qtui.engine.checking.scripts.suspicions import (
    Assessment,
    Blame,
    Suspicion,
    known,
    measured_alpha,
    usual,
)
from qtui.engine.checking.scripts.weighing import weigh
from qtui.engine.logs.log import Log

SUM_BACKWARDS = "Go through the episode backwards, from G = 0, with G = reward + gamma * G."
NO_REWARDS = "no step of an environment was seen, so its returns cannot be compared with rewards"
OTHER_RETURNS = "its targets are not the discounted sums of the rewards that the environment paid"


class Episodes:
    """The rewards that the environment paid."""

    def __init__(self, experience: Experience) -> None:
        steps = experience.alignment.steps
        assert steps
        self.episode, self.reward = steps.episode, steps.reward * experience.sign
        if np.isnan(steps.terminated).all() and experience.alignment.in_bursts:
            bursts = np.isin(np.arange(len(steps)) - 1, experience.alignment.latest)
            self.episode = (bursts | (np.diff(self.episode, prepend=self.episode[0]) != 0)).cumsum()
        self.each = np.arange(len(steps))
        self.first = self.episode.searchsorted(self.episode)
        self.left = self.episode.searchsorted(self.episode, "right") - self.each

    def sums(self, first: Ints, span: Ints, gamma: float, backwards: bool = False) -> Floats:
        reward = self.reward[::-1] if backwards else self.reward
        paid: Log = _Paid(reward)  # type: ignore[assignment]
        return discounted(paid, len(reward) - 1 - first if backwards else first, span, gamma)

    def returns(self, gamma: float) -> Floats:
        return self.sums(self.each, self.left, gamma)

    def mistaken(self, gamma: float) -> Iterator[tuple[Mistake, Floats]]:
        returns, so_far = self.returns(gamma), self.each - self.first + 1
        for name, says, values in (
            (
                "reward-for-return",
                "is one step's reward, not the sum of all that follow",
                self.reward,
            ),
            (
                "return-from-the-start",
                "is the whole episode's, for every step",
                returns[self.first],
            ),
            (
                "return-summed-forwards",
                "sums the rewards before the step, not those after it",
                self.sums(self.each, so_far, gamma, True),
            ),
            (
                "return-skips-reward",
                "leaves out the step's own reward",
                np.where(self.left > 1, np.roll(returns, -1), 0.0),
            ),
            ("return-discounts-reward", "discounts the step's own reward too", gamma * returns),
        ):
            yield Mistake(name, f"the return {says}", SUM_BACKWARDS), values


class _Paid:
    """As much of a log as `discounted` needs."""

    def __init__(self, reward: Floats) -> None:
        self.reward = reward

    def __len__(self) -> int:
        return len(self.reward)


def assess(experience: Experience, given: Given) -> Assessment:
    """Monte Carlo: by steps towards each return, or by the mean of all of them."""
    reading, updates, steps = experience.reading, experience.log.updates, experience.alignment.steps
    averages = not any(roles.old for roles in experience.roles.values())
    if averages:
        alpha, suspicions = 1 / experience.run.visits, []
        before = np.where(alpha == 1, 0.0, experience.before)
        target = before + (experience.after - before) / alpha
    else:
        weights = weigh(experience, replace(given, gamma=None))
        alpha, suspicions = weights.alpha, weights.suspicions
        target = weights.rewards + reading.weight * reading.next_value / alpha
        target = np.where(reading.readable, target, np.nan)

    if steps is None or np.isnan(steps.reward).any():
        gamma, reason = usual(reading.named_gamma), NO_REWARDS
        returns = np.where(_sums_backwards(experience), target, np.nan)
    else:
        gamma, returns, found = _compared(experience, target, given.gamma)
        reason, suspicions = OTHER_RETURNS, suspicions + found
    for suspicion in suspicions:  # a sum that is off as a whole is wrong, whatever the return is
        returns = np.where(np.isnan(returns) & suspicion.where, target, returns)

    rule = RULES["monte-carlo"]
    if experience.layout.state_values:
        rule = replace(rule, bootstrap=Bootstrap.STATE, label="Monte Carlo for state values")
    loop = Loop(rule, "1/n" if averages else measured_alpha(alpha), gamma, init=experience.init)
    working = Working(np.nan_to_num(experience.before), returns, alpha=alpha)
    origin = np.arange(len(updates))
    return Assessment(loop, working, updates, origin, suspicions, cannot_tell=reason)


def _compared(
    experience: Experience, target: Floats, meant: float | None
) -> tuple[float | None, Floats, list[Suspicion]]:
    """γ, the return that each update should have used, and why it used another."""
    episodes, known_targets = Episodes(experience), np.isfinite(target)
    nearest = _matcher(experience, episodes, target)
    unused = _unused_discount(experience)
    gammas = [1.0] if unused else _discounts(experience, episodes, target)
    gamma = max(gammas, key=lambda g: share(_same(nearest(episodes.returns(g)), target)))
    found = []
    if share(_same(nearest(episodes.returns(gamma)), target), known_targets) < 0.9:
        if not (mistaken := _mistaken(episodes, gammas, nearest, target)):
            return None, np.full(len(target), np.nan), []
        gamma, found = mistaken[0], [mistaken[1]]
    if (meant := meant or unused or gamma) != gamma:
        says = f"the returns use γ {gamma:g}, and not {meant:g}"
        mistake = known("gamma-dropped" if gamma == 1 else "other-alpha-or-gamma", says)
        found.append(Suspicion(mistake, known_targets, Blame.RETURN, evident=True))
    return meant, nearest(episodes.returns(meant)), found


def _unused_discount(experience: Experience) -> float | None:
    """A discount that the script sets, while it sums its rewards without it."""
    run, roles = experience.run, experience.roles.values()
    terms = [term for each in roles for term in each.root.walk()]
    sums = [t.site for t in terms if t.site.detail == ("+", 0, 1) and t.text in t.site.parts]
    is_plain = any(not re.search(r"[*(]", site.text) for site in sums)
    source = run.watched.source(run.formulas[run.stores.formula[-1]].store.file)
    for name, value in run.discounts_in_scope.items():
        is_idle = len(re.findall(rf"\b{name}\b", source)) == 1
        if 0 < value < 1 and (is_plain or is_idle) and not any(each.gamma for each in roles):
            return value
    return None


def with_reward_sums(experience: Experience, assessment: Assessment) -> Assessment:
    """For n-step targets: compare what each took for its rewards with those that were paid."""
    steps, span, gamma = (
        experience.alignment.steps,
        experience.alignment.span,
        assessment.loop.gamma,
    )
    if (
        steps is None
        or np.isnan(steps.reward).any()
        or np.isnan(steps.terminated).all()
        or not gamma
    ):
        assessment.remarks.append("Each sum of n rewards was taken on trust.")
        return assessment
    episodes, working = Episodes(experience), assessment.working
    nearest, used = _matcher(experience, episodes, working.rewards), working.rewards

    def sums(discount: float) -> Floats:
        return nearest(episodes.sums(episodes.each, np.minimum(span, episodes.left), discount))

    gammas = _discounts(experience, episodes, used[:0], gamma, gamma**span)
    fitting = max(gammas, key=lambda each: share(_same(sums(each), used)))
    paid = sums(fitting)
    if share(_same(paid, used), np.isfinite(used)) < 0.8:
        paid, fitting = np.full(len(paid), np.nan), gamma
        assessment.cannot_tell = OTHER_RETURNS
    elif not close(fitting, gamma, 1e-5):
        if fitting == 1:
            says, fix = "the n rewards are summed with no discount", "Weigh the ith by gamma ** i."
            fitting, paid = gamma, sums(gamma)
        else:
            says = f"the next value is discounted by {gamma**span:.4g}, not by γ^{span}"
            fix = "It lies n steps on: multiply it by gamma ** n."
        mistake = Mistake("n-step-discount", says, fix)
        assessment.suspicions.append(Suspicion(mistake, np.isfinite(paid), Blame.SUM))
    discount = np.where(working.discount == 0, 0.0, fitting**span)
    assessment.working = replace(working, rewards=paid, discount=discount)
    assessment.loop = replace(assessment.loop, gamma=fitting)
    return assessment


def _same(a: Floats, b: Floats) -> Bools:
    return np.isclose(a, b, 1e-4, 1e-6)


def _matcher(
    experience: Experience, episodes: Episodes, target: Floats
) -> Callable[[Floats], Floats]:
    """For each update, the nearest of some values among the steps that it may learn from."""
    journey, reading = experience.journey, experience.reading
    step_key, key = episodes.episode * 1.0, episodes.episode[experience.alignment.latest] * 1.0
    if experience.knows_steps:
        size = len(experience.layout.states) + 1
        step_key, key = step_key * size + journey.state, key * size + reading.state

    def nearest(values: Floats) -> Floats:
        held = np.sort(step_key + 1j * values)
        above = np.minimum(held.searchsorted(key + 1j * np.nan_to_num(target)), len(held) - 1)
        sides = held[[np.maximum(above - 1, 0), above]]
        gaps = np.where(sides.real == key, np.abs(sides.imag - np.nan_to_num(target)), np.inf)
        found = np.where(gaps[0] < gaps[1], sides[0].imag, sides[1].imag)
        return np.where(np.isfinite(gaps.min(axis=0)), found, np.nan)

    return nearest


def _discounts(
    experience: Experience, episodes: Episodes, target: Floats, *first: float
) -> list[float]:
    """The values that γ may have: those that the script names, and those that fit a return."""
    in_scope = experience.run.discounts_in_scope.values()
    found = [*first, usual(experience.reading.named_gamma), *in_scope, 1.0]
    latest = experience.alignment.latest
    short = np.flatnonzero(np.isfinite(target) & (target != 0))
    short = short[np.isin(latest[short] - episodes.first[latest[short]], range(1, 40))][:4]
    for update in short.tolist():
        for start in range(episodes.first[latest[update]], latest[update])[-6:]:
            rewards = episodes.reward[start : start + episodes.left[start]][::-1].copy()
            rewards[-1] -= target[update]
            found += [round(root.real, 6) for root in np.roots(rewards) if abs(root.imag) < 1e-9]
    return list(dict.fromkeys(g for g in found if g is not None and 0 < g <= 1))[:12]


def _mistaken(
    episodes: Episodes, gammas: list[float], nearest: Callable[[Floats], Floats], target: Floats
) -> tuple[float, Suspicion] | None:
    for gamma in gammas[:3]:
        for mistake, values in episodes.mistaken(gamma):
            fits, telling = _same(nearest(values), target), np.isfinite(target) & (target != 0)
            if share(fits, np.isfinite(target)) > 0.99 and share(fits, telling) > 0.99:
                blame = Blame.LOOP if "forwards" in mistake.name else Blame.RETURN
                return gamma, Suspicion(mistake, fits, blame)
    return None


def _sums_backwards(experience: Experience) -> Bools:
    """Where the formula shows its target to be `reward + γ × the return after`."""
    shown = [
        number
        for number, roles in experience.roles.items()
        if roles.gamma
        and any(t.kind == Kind.ARITHMETIC and roles.gamma in t.parts for t in roles.root.walk())
    ]
    return np.isin(experience.run.stores.formula, shown)
