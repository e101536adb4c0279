"""How far planning has come, in words. Each sentence has a long form, and may have shorter ones."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from qtui.engine.learning.settings import POLICY_EVALUATION, POLICY_ITERATION
from qtui.tui import palette
from qtui.tui.numbers import counted, number
from qtui.tui.text import Line, Span, line

if TYPE_CHECKING:
    from qtui.engine.runs.sweeps import PlanMoment, PlanStanding


def headline(plan: PlanMoment) -> Span:
    sweep = plan.sweep
    if not plan.made:
        return Span("Ready to plan", palette.STRONG)
    if sweep.planner is POLICY_ITERATION:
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
        return [line(f"It sweeps until no value moves by {plan.sweep.theta:g}.")]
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
    planner = plan.sweep.planner
    whose = "π" if planner is POLICY_ITERATION else "greedy policy"
    verdict = Span("optimal everywhere", palette.GOOD) if standing.is_optimal else "not optimal"
    truth = "π's exact values" if planner is POLICY_EVALUATION else "V*"
    error = Span(number(standing.error), palette.STRONG)
    distance = [line(f"largest distance from {truth} ", error), line("largest error ", error)]
    return [[line(f"{whose} is ", verdict)], *[distance] * math.isfinite(standing.error)]
