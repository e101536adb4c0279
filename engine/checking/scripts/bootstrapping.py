"""Assess a run whose targets bootstrap: one step on or n, as it goes or from memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.checking.diagnosis.episodes import drawn_twice
from qtui.engine.checking.evidence import Finding
from qtui.engine.checking.judge import Loop, Working
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.options import Given
from qtui.engine.checking.rules import RULES, Bootstrap, Reach, TextbookRule
from qtui.engine.checking.scripts.alignment import is_assignment, share
from qtui.engine.checking.scripts.bootstraps import Bootstraps
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.journey import ENOUGH
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import close
from qtui.engine.checking.scripts.suspicions import (
    Assessment,
    Blame,
    Suspicion,
    known,
    measured_alpha,
)
from qtui.engine.checking.scripts.weighing import Weights, weigh
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.update import AVERAGE, BEST

ONE_STEP = {
    Bootstrap.BEST: "q",
    Bootstrap.TAKEN: "sarsa",
    Bootstrap.MEAN: "expected-sarsa",
    Bootstrap.OTHER_TABLE: "double-q",
    Bootstrap.STATE: "td",
}
END_WORTH_REWARD = "only the last steps are wrong: the end is valued at the step's own reward"
NO_BOOTSTRAP = Mistake(
    "no-bootstrap",
    "the target is the reward alone, so no value passes back to earlier states",
    "Add gamma times the best value of the next state.",
)
ACTION_STUCK = Mistake(
    "action-not-advanced",
    "the next action is chosen and never taken: each episode repeats its first action",
    "After the update, move on with action = next_action as well as state = next_state.",
)


def assess(experience: Experience, given: Given) -> Assessment:
    reading, journey, span = experience.reading, experience.journey, experience.alignment.span
    weights = weigh(experience, given)
    meant = (
        RULES[given.algo].bootstrap if given.algo and not experience.layout.state_values else None
    )
    bootstraps = Bootstraps(experience, None if meant is Bootstrap.OTHER_TABLE else meant)
    looks_ahead = (reading.weight != 0) & (reading.how != How.NOTHING)
    stepped = experience.has_step & (span == 1)
    terminated = stepped & experience.of_step(journey.terminated, False)
    free = ~stepped | experience.of_step(journey.unsure_end, False) | _has_set_worth(experience)
    ends = np.where(free, ~looks_ahead, terminated)
    gamma = weights.gamma if weights.gamma is not None else np.nan if looks_ahead.any() else 1.0
    next_value = np.where(terminated & free, reading.next_value, bootstraps.values)
    action = {Bootstrap.BEST: BEST, Bootstrap.MEAN: AVERAGE}.get(bootstraps.kind)
    working = Working(
        before=np.where(
            is_assignment(reading), np.nan_to_num(experience.before), experience.before
        ),
        rewards=np.where(reading.readable, weights.rewards, np.nan),
        discount=np.where(ends, 0.0, gamma**span),
        next_value=np.where(ends, 0.0, next_value),
        alpha=weights.alpha,
        span=np.full(len(reading), span),
        next_state=np.where(ends, NONE, bootstraps.state),
        next_action=np.where(ends, NONE, reading.next_action if action is None else action),
    )
    paid_twice = _paid_twice(experience, weights, gamma)
    working = replace(working, rewards=np.where(paid_twice, reading.reward, working.rewards))
    suspicions = [
        *_of_the_cell(experience, bootstraps),
        *weights.suspicions,
        *bootstraps.suspicions(),
        Suspicion(known("terminal-reward-twice", END_WORTH_REWARD), paid_twice, Blame.BOOTSTRAP),
        *_of_the_ends(experience, working, looks_ahead, ends, ~free),
    ]
    rule = _rule(experience, bootstraps.kind)
    alpha = measured_alpha(weights.alpha[reading.readable & ~is_assignment(reading)])
    loop = Loop(rule, alpha, weights.gamma, init=experience.init, steps=span if span > 1 else None)
    updates = experience.log.updates
    assessment = Assessment(loop, working, updates, np.arange(len(updates)), suspicions)
    assessment.findings += _redrawn(experience, bootstraps)
    if weights.gamma is None and looks_ahead.any():
        assessment.cannot_tell = "the weight of the next value varies, so there is no one γ"
    return assessment


def _rule(experience: Experience, bootstrap: Bootstrap) -> TextbookRule:
    rule, reading = RULES[ONE_STEP[bootstrap]], experience.reading
    if experience.alignment.span > 1:
        label = "n-step TD" if bootstrap is Bootstrap.STATE else f"n-step {rule.label}"
        name = rule.name if bootstrap is Bootstrap.STATE else "n-step-sarsa"
        return replace(rule, name=name, label=label, reach=Reach.STEPS)
    replayed = share(~experience.has_step, ~is_assignment(reading))
    if replayed > 0.3 and experience.has_step.any() and bootstrap is Bootstrap.BEST:
        return RULES["dyna-q"]
    return replace(rule, reach=Reach.PLANNING) if replayed > 0.3 else rule


def _has_set_worth(experience: Experience) -> Bools:
    """Where a script gives a terminal state a value on purpose, in place of a reward."""
    reading, init = experience.reading, experience.init
    never_written = ~np.isin(reading.next_state, reading.state[~is_assignment(reading)])
    apart = never_written & np.isfinite(init) & (reading.next_value != init)
    return np.asarray(apart & ~close(reading.next_value, experience.rewards_used))


def _paid_twice(experience: Experience, weights: Weights, gamma: float) -> Bools:
    """At an end, the reward stands in for the next value too."""
    reading = experience.reading
    at_end = experience.of_step(experience.journey.terminated, False) & (reading.reward != 0)
    twice = close(weights.rewards, reading.reward * (1 + gamma)) & (reading.weight == 0)
    twice |= (
        (reading.how == How.LOOSE) & (reading.weight != 0) & (reading.next_value == reading.reward)
    )
    regular = share(twice, at_end) > 0.9 and (twice & at_end).sum() >= ENOUGH
    return np.asarray(twice & at_end & regular & (experience.alignment.span == 1))


def _of_the_cell(experience: Experience, bootstraps: Bootstraps) -> Iterator[Suspicion]:
    reading, journey = experience.reading, experience.journey
    state, action = (
        np.where(reading.state < 0, NONE, experience.of_step(column, NONE))
        for column in (journey.state, journey.action)
    )
    if (other := (state >= 0) & (state != reading.state)).any():
        if share(reading.state == bootstraps.state, other) > 0.99:
            says = "the update is written to the state that was reached, not to the one left"
            mistake = known("wrong-cell", says)
        elif share(reading.state == np.roll(reading.state, 1), other) > 0.5:
            says = "the state is not moved on after a step, so updates go to the wrong state"
            mistake = known("wrong-cell", says, "After the update, set state = next_state.")
        elif share(experience.of_step(~np.roll(journey.goes_on, 1), False), other) == 1:
            says = "an episode's first update goes to the state in which the last one ended"
            mistake = known(
                "wrong-cell", says, "Take the state from reset: state, _ = env.reset()."
            )
        else:
            mistake = known("wrong-cell")
        yield Suspicion(mistake, other, astray=True)
    if (other := (action >= 0) & (action != reading.action)).any():
        says = "the update is written to another action than the one that was taken"
        fix = "Update Q[state, action] first, and only then move on to the next action."
        yield Suspicion(known("wrong-cell", says, fix), other, astray=True)
    other = (reading.old_state != reading.state) | (reading.old_action != reading.action)
    is_regular = share(other & reading.readable) > 0.2
    if is_regular and share(reading.state == reading.next_state, reading.next_state >= 0) > 0.99:
        says = "the update is written to the state that was reached, not to the one left"
        yield Suspicion(known("wrong-cell", says), other, astray=True)
    elif is_regular:
        says = "the TD error subtracts another value than the one that is updated"
        mistake = Mistake("other-value-subtracted", says, "Subtract Q[state, action] itself.")
        yield Suspicion(mistake, other, Blame.SUM, evident=True)
    differs = (bootstraps.taken >= 0) & (bootstraps.taken != reading.next_action)
    if (
        bootstraps.kind is Bootstrap.TAKEN
        and (differs := differs & (reading.how == How.CELL)).any()
    ):
        repeats = share(bootstraps.taken == reading.action, bootstraps.taken >= 0) == 1
        if (
            repeats
            and differs.sum() >= 4 * ENOUGH
            and share(reading.next_action == reading.action) < 1
        ):
            yield Suspicion(ACTION_STUCK, differs, astray=True)


def _of_the_ends(
    experience: Experience, working: Working, looks_ahead: Bools, ends: Bools, bound: Bools
) -> Iterator[Suspicion]:
    reading, journey = experience.reading, experience.journey
    past, short = bound & ends & looks_ahead, bound & ~ends & ~looks_ahead
    cut = experience.of_step(journey.truncated, False)
    if past.any() and share(short, bound & ~ends & ~cut) == 1:
        yield Suspicion(known("terminal-test-inverted"), past | short, Blame.END, True)
    twice = past & close(reading.next_value, working.rewards)
    if past.any() and share(twice, past & (reading.next_value != 0)) == 1:
        yield Suspicion(known("terminal-reward-twice"), twice, Blame.BOOTSTRAP)
    yield Suspicion(known("bootstrap-past-terminal"), past & (reading.next_value != 0), Blame.END)
    yield Suspicion(known("no-bootstrap-on-truncation"), short & cut, Blame.END)
    short &= ~cut & ~is_assignment(reading)
    values: Floats = working.next_value
    if not looks_ahead.any():
        yield Suspicion(
            NO_BOOTSTRAP, short & (experience.alignment.steps is not None), Blame.SUM, evident=True
        )
    elif (reading.next_value[looks_ahead] >= 0).all() and not (values[short] > 0).any():
        yield Suspicion(known("max-starts-at-zero"), short & (values < 0), Blame.ZERO)
    elif short.any() and experience.init != 0 and (values[short] == experience.init).all():
        yield Suspicion(known("new-state-reads-zero"), short, Blame.BOOTSTRAP)


def _redrawn(experience: Experience, bootstraps: Bootstraps) -> Iterator[Finding]:
    reading, log = experience.reading, experience.log
    differs = (bootstraps.taken >= 0) & (reading.how == How.CELL) & (reading.weight != 0)
    differs &= bootstraps.taken != reading.next_action
    if bootstraps.found is Bootstrap.TAKEN and differs.sum() >= ENOUGH:
        yield drawn_twice(log, int(log.updates.row[differs.argmax()]))
