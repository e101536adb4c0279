"""α, γ and the reward of each update, and the ways in which a sum can weigh them wrongly.

The textbook's weights are 1 − α on the old value, α on the reward and αγ on the next value.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import close
from qtui.engine.checking.scripts.suspicions import Blame, Suspicion, known, usual

OLD_ADDED = Mistake(
    "old-value-added",
    "the old value is added to the target, where it should be subtracted",
    "The TD error is target - Q.",
)
OLD_DROPPED = Mistake(
    "old-value-dropped",
    "the old value is thrown away, and only α times the target is stored",
    "Keep the rest of it: Q = (1 - alpha) * Q + alpha * target.",
)
SHARES_SWAPPED = Mistake(
    "alpha-on-old-value",
    "α weighs the old value and 1 − α the target, the wrong way round",
    "Write Q = (1 - alpha) * Q + alpha * target.",
)
SWAPPED = Mistake(
    "alpha-and-gamma-swapped",
    "α and γ have changed places",
    "The step size multiplies the whole TD error, and the discount only the next value.",
)
REWARD_SUBTRACTED = Mistake(
    "reward-subtracted",
    "the reward is subtracted, so the agent seeks what it should avoid",
    "The target is reward + gamma * next value.",
)
REWARD_LEFT_OUT = Mistake(
    "reward-left-out",
    "the reward never enters the target",
    "The target is reward + gamma * next value.",
)
LARGE_STEP = Mistake(
    "step-size-above-1",
    "the step size α is above 1, so each update overshoots its target",
    "Keep alpha between 0 and 1.",
)
LARGE_DISCOUNT = Mistake(
    "discount-above-1",
    "the next value weighs more than the reward: γ is above 1, so values grow without end",
    "Multiply the next value by a gamma between 0 and 1, inside the bracket that alpha multiplies.",
)
OTHER_SUM = Mistake(
    "other-formula",
    "the update is not the textbook's sum of the old value, the reward and the next value",
    "Write Q += alpha * (reward + gamma * next value - Q).",
)


@dataclass(eq=False)
class Weights:
    """As the textbook would have them."""

    alpha: Floats
    gamma: float | None
    rewards: Floats
    suspicions: list[Suspicion]


def weigh(experience: Experience, given: Given) -> Weights:
    reading = experience.reading
    step, paid = reading.step, reading.reward_weight
    found = list(_of_the_step(experience))
    off = np.any([each.where for each in found] or [np.zeros(len(step), bool)], axis=0)
    meant = np.where(np.isfinite(reading.named_alpha), reading.named_alpha, np.abs(paid))
    meant = np.where(np.isfinite(meant) & (meant != 1), meant, np.where(step, np.abs(step), 1.0))
    alpha = np.where(off, meant, step)
    rewards = np.where(off & np.isfinite(reading.reward), reading.reward, reading.rest / alpha)
    rewards = np.where(alpha == 0, np.nan_to_num(reading.reward), rewards)

    ahead = (reading.weight != 0) & (alpha != 0) & reading.readable
    discount, named = reading.weight / alpha, usual(reading.named_gamma)
    span = experience.alignment.span
    gamma = usual(np.abs(discount[ahead & ~off]) ** (1 / span))
    later = list(_of_the_discount(experience, ahead & ~off, discount))
    if named is not None and (gamma is None or later or off.any()):
        gamma = named
    elif gamma is None and off.any():
        gamma = usual(np.abs(discount[ahead]))
    if unused := _unused_discount(experience, gamma, named):
        later.append(Suspicion(known("gamma-dropped", unused[0]), ahead, Blame.SUM, True))
        gamma = unused[1]
    if gamma is None and not ahead.any():
        gamma = next(iter(experience.run.discounts_in_scope.values()), None)
    gamma = min(gamma, 1.0) if gamma is not None else None
    if (unpaid := _ignores_reward(experience)).any():
        later.append(Suspicion(REWARD_LEFT_OUT, unpaid, Blame.TARGET))
        rewards = np.where(unpaid, experience.rewards_paid, rewards)
    weights = Weights(np.minimum(alpha, 1 + 1e-9), gamma, rewards, [*found, *later])
    return _as_given(weights, experience, given)


def _regular(experience: Experience, holds: Bools) -> Bools:
    """The updates of the formulas of which this holds throughout."""
    reading = experience.reading
    telling = reading.readable & ((reading.step != 0) | (reading.weight != 0) | (reading.rest != 0))
    telling &= (reading.named_alpha != 1) | (reading.named_alpha == 1).all()
    where = np.zeros(len(holds), bool)
    for updates in experience.run.used.values():
        where[updates] = share(holds[updates], telling[updates]) > 0.99
    return where & holds & reading.readable & ~reading.has_extra


def _of_the_step(experience: Experience) -> Iterator[Suspicion]:
    reading = experience.reading
    step, kept, paid, weight = reading.step, reading.kept, reading.reward_weight, reading.weight
    named, gamma = reading.named_alpha, reading.named_gamma
    uneven = np.isfinite(paid) & ~close(paid, step)
    has_old = np.isfinite(reading.subtracted) & _reads_old(experience)
    own_again = (reading.next_state == reading.state) & (reading.next_action == reading.action)
    is_small = (paid > 0) & (paid < 1)
    as_costs = (experience.sign < 0) | ~close(
        reading.reward, experience.of_step(experience.journey.reward, np.nan)
    )
    signs = (
        (known("td-error-reversed"), (step < 0) & ~(paid > 0) & (weight <= 0)),
        (known("old-value-not-subtracted"), (step == 0) & ((paid > 0) | (weight > 0))),
        (OLD_ADDED, (step < 0) & ((paid > 0) | (weight > 0))),
        (known("old-value-overwritten"), (kept < 0) & close(kept, -paid)),
        (
            known("reward-and-value-mixed-up"),
            uneven & own_again & close(weight, step) & (paid < step),
        ),
        (known("alpha-on-part-of-error"), uneven & has_old & (kept == 0) & is_small),
        (known("alpha-on-part-of-error"), uneven & has_old & close(paid, 1) & (step < 1)),
        (known("alpha-on-part-of-error"), close(weight, gamma) & close(named, step) & (step < 1)),
        (known("gamma-on-old-value"), uneven & is_small & close(weight, step) & (step < paid)),
        (OLD_DROPPED, ~has_old & is_small & close(paid, named)),
        (SWAPPED, close(step, gamma) & close(weight, named * gamma) & (gamma > named) & ~uneven),
        (SHARES_SWAPPED, ~uneven & close(named, kept) & (named < 0.5) & (named > 0)),
        (REWARD_SUBTRACTED, close(paid, -step) & (step > 0) & ~as_costs),
        (LARGE_STEP, (step > 1 + 1e-6) & ~uneven),
        (OTHER_SUM, uneven & close(paid, named) & (step != 1)),
        (OTHER_SUM, reading.closed & np.isfinite(gamma) & _departs(experience)),
    )
    taken = np.zeros(len(step), bool)
    for mistake, holds in signs:
        if (where := _regular(experience, holds) & ~taken).any():
            taken |= where
            yield Suspicion(mistake, where, Blame.SUM, evident=True)


def _reads_old(experience: Experience) -> Bools:
    reading = [number for number, roles in experience.roles.items() if roles.old]
    return np.isin(experience.run.stores.formula, reading)


def _departs(experience: Experience) -> Bools:
    """A sum of nothing but α, γ and the reward has no room for a variation of the script's own."""
    reading = experience.reading
    names_swapped = close(reading.step, reading.named_gamma)  # as some books have them
    with_reward = close(reading.rest, reading.step * reading.reward)
    is_cost = close(reading.reward_weight, -reading.step)
    return ~(close(reading.reward_weight, reading.step) & with_reward) & ~names_swapped & ~is_cost


def _of_the_discount(experience: Experience, ahead: Bools, discount: Floats) -> Iterator[Suspicion]:
    reading, named = experience.reading, experience.reading.named_gamma
    weighed = reading.how != How.SUM
    closed = reading.closed & np.isfinite(named) & (experience.alignment.span == 1)
    names_swapped = close(reading.step, named)
    signs = (
        (known("gamma-subtracted"), discount < 0),
        (known("gamma-dropped"), close(discount, 1) & np.isnan(named) & ((usual(named) or 1) < 1)),
        (LARGE_DISCOUNT, weighed & (discount > 1 + 1e-6)),
        (OTHER_SUM, weighed & closed & ~close(discount, named, 1e-5) & ~names_swapped),
    )
    taken = ~ahead | ((discount < 0).any() and experience.may_take_turns)
    for mistake, holds in signs:
        if (where := _regular(experience, holds | ~ahead) & ~taken).any():
            taken = taken | where
            yield Suspicion(mistake, where, Blame.SUM, evident=True)


def _unused_discount(
    experience: Experience, gamma: float | None, named: float | None
) -> tuple[str, float] | None:
    """A discount that the script sets, and that no sum of it uses."""
    if gamma != 1 or named is not None or experience.reading.how.max() == How.NOTHING:
        return None
    main = max(experience.roles.values(), key=lambda roles: len(roles.rows) * bool(roles.bootstrap))
    for name, value in experience.run.discounts_in_scope.items():
        if 0 < value < 1 and main.reward and not main.others:
            return f"{name} is set to {value:g}, but the update never multiplies by it", value
    return None


def _ignores_reward(experience: Experience) -> Bools:
    """The updates of a formula that has no reward, though some of its steps paid one."""
    reading, paid = experience.reading, np.nan_to_num(experience.rewards_paid)
    where = _regular(
        experience, np.isnan(reading.reward) & (reading.rest == 0) & (reading.weight != 0)
    )
    worth_elsewhere = (
        experience.has_worth_at_ends or (np.isnan(reading.reward) & (reading.rest != 0)).any()
    )
    return where & bool(paid[where].any() and (experience.world or not worth_elsewhere))


def _as_given(weights: Weights, experience: Experience, given: Given) -> Weights:
    """The options say what was meant."""
    alpha, everywhere = weights.alpha, experience.reading.readable
    if given.alpha_decay:
        alpha = experience.run.visits**-given.alpha_decay
    elif given.alpha is not None and not experience.spreads.any():
        alpha = np.full(len(alpha), given.alpha)
    gamma = weights.gamma if given.gamma is None else given.gamma
    suspicions = weights.suspicions
    if weights.gamma == 1 and gamma != 1:
        suspicions.append(Suspicion(known("gamma-dropped"), everywhere, Blame.SUM))
    elif weights.gamma is not None and gamma != weights.gamma:
        says = f"the update uses γ {weights.gamma:g}, and not {gamma:g}"
        suspicions.append(Suspicion(known("other-alpha-or-gamma", says), everywhere, Blame.SUM))
    if (other := ~close(alpha, weights.alpha, 1e-5) & everywhere).any():
        says = f"the update uses α {weights.alpha[other][0]:g}, and not {alpha[other][0]:g}"
        suspicions.append(Suspicion(known("other-alpha-or-gamma", says), other))
    return Weights(alpha, gamma, weights.rewards, suspicions)
