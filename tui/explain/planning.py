"""Planning in words: one state's backup worked out, and how far the sweeps have come."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from qtui.engine.learning.settings import POLICY_EVALUATION, POLICY_ITERATION, VALUE_ITERATION
from qtui.tui import palette
from qtui.tui.explain.equations import mean_of, precision_for
from qtui.tui.explain.stage import Stage, Words, aside, evidence, reason, working
from qtui.tui.numbers import counted, number, operand
from qtui.tui.text import Line, Span, fitted, joined, line

if TYPE_CHECKING:  # a run's first frame does not wait for the solver
    from qtui.engine.runs.sweeps import PlanMoment, PlanStanding, Sweep

MOST_TERMS = 6
MOST_ACTIONS = 8  # of more, only the best are worked out

METHODS = {
    VALUE_ITERATION.name: "each backup gives a state the value of its best action",
    POLICY_EVALUATION.name: "each backup gives a state the mean value of π's actions",
    POLICY_ITERATION.name: "sweeps evaluate π until V settles; one more makes π greedy; and again",
}


def explain_plan(plan: PlanMoment, words: Words, picked: int | None = None) -> list[Stage]:
    """The backup just made, or else the latest one of a picked state."""
    state = plan.state if picked is None else picked
    if not words.world.acting[state]:
        nothing = working(words.state(state), " has no actions, so it has no backup")
        return [Stage("backup", [nothing])]
    if not (sweep := plan.latest_sweep(state)):
        waits = working(words.state(state), " has not been backed up yet")
        return [Stage("backup", [waits])] if plan.made else _start(plan.sweep, words)
    return explain_backup(sweep, state, words)


def explain_backup(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    read = "newest V" if sweep.in_place else "V of the last sweep"
    when = f" in sweep {sweep.number:,}, from the {'settled V' if sweep.improves else read}"
    where = working(words.state(state, palette.UPDATED), when)
    result = _new_action if sweep.improves else _new_value
    backup = Stage("backup", [where, reason(_formula(words))])
    return [backup, *_actions(sweep, state, words), result(sweep, state, words)]


def _formula(words: Words) -> Line:
    reward, onward = Span(words.r, palette.REWARD), Span("V(s′)", palette.BOOTSTRAP)
    return line("Q(s,a) = Σ p × (", reward, " + γ × ", onward, ")")


def _start(sweep: Sweep, words: Words) -> list[Stage]:
    states = counted(len(words.world.acting_states), "state")
    zero = working(f"every V is 0. V(s) is the {words.return_} expected from s")
    why = aside("planning reads the world's probabilities p, which a learner never sees")
    return [
        Stage("start", [zero, why]),
        Stage("method", [working(METHODS[sweep.settings.algo])]),
        Stage("backup", [working(_formula(words))]),
        Stage("sweep", [working(f"one backup of each of {states}")]),
    ]


def _actions(sweep: Sweep, state: int, words: Words) -> list[Stage]:
    q, needed = sweep.q[state], sweep.actions_read(state)
    shown = needed if len(needed) <= MOST_ACTIONS else sorted(needed, key=lambda a: -q[a])[:3]
    stages = []
    for action in sorted(shown):
        terms = _sum(sweep, state, action, words)
        remark = working if action == sweep.best[state].argmax() else evidence
        stages.append(Stage(fitted(words.action(action), 8), [remark(terms)]))
    if more := len(needed) - len(shown):
        others = reason(f"and {counted(more, 'other action')}, none of them better")
        stages.append(Stage("", [others]))
    return stages


def _new_value(sweep: Sweep, state: int, words: Words) -> Stage:
    value, convert = float(sweep.after[state]), words.world.convert
    result, taken = Span(words.value(value), palette.UPDATED), sweep.actions_read(state)
    if sweep.policy is None:
        best = words.actions(np.flatnonzero(sweep.chosen[state]).tolist())
        sum_ = line(words.formula("max Q(s,·) = "), result, f" ({best})")
    elif 1 < len(taken) <= MOST_ACTIONS:
        shares, q = sweep.policy[state, taken].tolist(), convert(sweep.q[state, taken]).tolist()
        sum_ = line("Σ π × Q = ", mean_of(shares, q, convert(value)))
    else:
        sum_ = line("Σ π × Q = ", result)
    return Stage("V(s)", [working(sum_, f"; it was {words.value(sweep.before[state])}")])


def _new_action(sweep: Sweep, state: int, words: Words) -> Stage:
    chosen = Span(words.action(int(sweep.chosen[state].argmax())), palette.UPDATED)
    verb, tie = "becomes" if sweep.switched[state] else "stays", ""
    if sweep.best[state].sum() > 1:
        keeps = sweep.settings.ties == "keep" and not sweep.switched[state]
        tie = "; in a tie it keeps its action" if keeps else "; in a tie it takes the first"
    return Stage("π(s)", [working(words.formula("argmax Q(s,·): it "), f"{verb} ", chosen, tie)])


def _sum(sweep: Sweep, state: int, action: int, words: Words) -> Line:
    """Such as `0.8 × (−1 + 0.9 × 4) + 0.2 × (5) = 3.08`, at a precision at which it adds up.

    A reward that all outcomes share is taken out: `−1 + 0.9 × (0.8 × 4 + 0.2 × 1) = 2.06`.
    """
    terms, convert, gamma = sweep.terms(state, action), words.world.convert, sweep.settings.gamma
    total = convert(float(sweep.q[state, action]))
    if len(terms) > MOST_TERMS:
        return line(f"a sum over {len(terms)} outcomes = ", Span(number(total), palette.STRONG))
    chances, paid = [t.probability for t in terms], [convert(t.reward) for t in terms]
    ahead = [convert(sweep.next_value(state, term)) for term in terms]
    is_shared = len(terms) > 1 == len(set(paid))
    now = [paid[:1]] if is_shared else [list(each) for each in zip(chances, paid, strict=True)]
    later = [[gamma, chance, value] for chance, value in zip(chances, ahead, strict=True)]
    decimals, result = precision_for(now + later, total, least=len(f"{gamma:.6g}") - 2)

    weights = [f"{number(chance, decimals)} × " for chance in chances]
    rewards = [Span(number(reward, decimals), palette.REWARD) for reward in paid]
    values = [Span(operand(value, decimals), palette.BOOTSTRAP) for value in ahead]
    plus = " + " if gamma == 1 else f" + {number(gamma, decimals)} × "
    if len(terms) == 1 and terms[0].terminated:
        return line(rewards[0], ", and the episode ends")
    if is_shared:
        mean = joined(" + ", map(line, weights, values))
        return line(rewards[0], plus, mean if gamma == 1 else line("(", mean, ")"), result)
    targets = [
        line(reward) if term.terminated else line(reward, plus, value)
        for term, reward, value in zip(terms, rewards, values, strict=True)
    ]
    weighted = (line(weight, "(", each, ")") for weight, each in zip(weights, targets, strict=True))
    return (joined(" + ", weighted) if terms[1:] else targets[0]) + result


def headline(plan: PlanMoment) -> Span:
    sweep = plan.sweep
    if not plan.made:
        return Span("Ready to plan", palette.STRONG)
    if sweep.settings.planner is POLICY_ITERATION:
        doing = "Improving" if sweep.improves else "Evaluating"
        doing = "Evaluated" if plan.ends_sweep and sweep.has_settled else doing
        doing = "Improved" if plan.ends_sweep and sweep.improves else doing
        is_done = plan.ends_sweep and sweep.is_last
        text = f"{'Settled on' if is_done else doing} policy {sweep.improvements + 1}"
        return Span(text, palette.GOOD if is_done else palette.STRONG)
    if plan.ends_sweep and sweep.is_last:
        return Span(f"Settled after {counted(sweep.number, 'sweep')}", palette.GOOD)
    return Span("Still sweeping", palette.STRONG)


def progress(plan: PlanMoment) -> list[Line]:
    """What the last finished sweep did, and what follows from that."""
    if not (sweep := plan.sweep if plan.ends_sweep else plan.earlier):
        return [line(f"It sweeps until no value moves by {plan.sweep.settings.theta:g}.")]
    if sweep.improves:
        count = int(sweep.switched.sum())
        did = f"changed π in {counted(count, 'state') if count else 'no state'}"
        so = ", so π is evaluated again" if count else ", so planning is done"
    elif sweep.has_settled:
        did = f"moved no value by {sweep.threshold:.2g}" if sweep.change else "moved no value"
        so = "" if sweep.is_last else ", so π is improved"
    else:
        did, so = f"moved a value by up to {number(sweep.change)}", ""
    return [line(f"Sweep {sweep.number:,} {did}{each}.") for each in (so, "")]


def facts(plan: PlanMoment, standing: PlanStanding) -> list[list[Line]]:
    planner = plan.sweep.settings.planner
    whose = "π" if planner is POLICY_ITERATION else "greedy policy"
    verdict = Span("optimal everywhere", palette.GOOD) if standing.is_optimal else "not optimal"
    truth = "π's exact values" if planner is POLICY_EVALUATION else "V*"
    error = Span(number(standing.error), palette.STRONG)
    distance = [line(f"largest distance from {truth} ", error), line("largest error ", error)]
    return [[line(f"{whose} is ", verdict)], *[distance] * math.isfinite(standing.error)]
