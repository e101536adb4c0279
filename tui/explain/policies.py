"""The seminar's distinction: the policy that behaves, and the one that a target assumes.

It is stated at a run's first step. After that it comes up only where the two policies part.
"""

from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.runs.events import Step, Update, best_of
from qtui.tui.explain.stage import Remark, Words, aside, reason


def assumed_actions(step: Step, update: Update) -> list[int]:
    """The next actions that a target bootstrapped from, where it singled any out."""
    if update.next_action == BEST:
        return best_of(step.next_values[0]) if update.next_state == step.next_state else []
    return [update.next_action] if update.next_action >= 0 else []


def policies(step: Step, rule: Rule, behaviour: str | None, words: Words) -> list[Remark]:
    """What to say under the target. `behaviour` names the exploration, if it is known."""
    update = step.updates[0]
    if not _looks_ahead(step):
        return []
    if not rule.on_policy:
        if step.step > 1 or not assumed_actions(step, update):
            return []
        behaving = f"behaviour is {behaviour}, " if behaviour else ""
        return [reason(f"off-policy: {behaving}the target is greedy")]
    best, remarks = best_of(step.next_values[0]), []
    if update.next_action >= 0 and update.next_action not in best:
        remarks = [reason("on-policy: a′ is not greedy, and the target uses it")]
    elif step.step == 1 and (update.next_action >= 0 or update.next_action == AVERAGE):
        remarks = [reason(f"on-policy: behaviour and target are both {behaviour or 'one policy'}")]
    if remarks and best and _is_comparable(update):
        rival = words.value(step.target_if(best[0]))
        if rival != words.value(update.target):
            remarks.append(aside(f"Q-learning would assume {words.actions(best)}: target {rival}"))
    return remarks


def broken_assumption(last: Step, step: Step, rule: Rule, words: Words) -> list[Remark]:
    """Where the action really taken is not the one that the last step's target assumed."""
    if step.episode_step == 1 or not _looks_ahead(last):
        return []
    update = last.updates[0]
    assumed = assumed_actions(last, update)
    if not assumed or step.action in assumed or not (step.explored or step.forced):
        return []
    if step.decision and step.action in step.decision.greedy_actions:
        return []
    remark = f"the last target assumed {words.actions(assumed)}"
    if rule.on_policy:
        return [reason(f"{remark}; that update stands")]
    remarks = [reason(f"off-policy: {remark} as a′")]
    sarsa = words.value(last.target_if(step.action))
    if _is_comparable(update) and sarsa != (own := words.value(update.target)):
        remarks.append(aside(f"SARSA's target would have been {sarsa}, not {own}"))
    return remarks


def _looks_ahead(step: Step) -> bool:
    """Whether its first update read the state that the step reached, and was not planned."""
    first = step.updates[0] if step.updates else None
    is_own = first and (first.span > 1 or first.pair == (step.state, step.action))
    return bool(first and is_own and first.next_state == step.next_state)


def _is_comparable(update: Update) -> bool:
    """Whether another one-step rule would have had a target of the same kind."""
    return update.span == 1 and not update.next_table
