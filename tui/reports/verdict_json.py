"""A verdict on a log or a script, as --json gives it."""

import numpy as np

from qtui.engine.checking.check import USE_DEBUG
from qtui.engine.checking.evidence import Place
from qtui.engine.checking.run import WRONG, JudgedRun
from qtui.engine.checking.verdict import CANNOT_TELL, Verdict
from qtui.tui.explain.verdict import short_path
from qtui.tui.reports import verdict as report


def as_json(verdict: Verdict) -> dict[str, object]:
    run, script, unclear = verdict.run, verdict.script, verdict.exit_status == CANNOT_TELL
    result: dict[str, object] = {
        "ok": verdict.ok,
        "first_wrong_row": verdict.first_wrong_row,
        "cause": verdict.cause,
        "findings": [
            {"name": each.name, "message": each.message, "row": each.row}
            | {"fails": bool(each.failure), **_place(each.place)}
            for each in verdict.findings
        ],
        "checks": verdict.checks,
        "mistakes": [
            {"cause": each.cause, "check": each.check, "message": each.says, "fix": each.fix}
            | {"row": verdict.row_of(each), "updates": each.count, **_place(each.place)}
            for each in verdict.mistakes
        ],
        "message": report.headline(verdict) + f" {USE_DEBUG}" * (unclear and not script),
        "cannot_tell": unclear,
        "nothing_learned": verdict.learned_nothing,
        "causes": [
            {"name": each.name, "message": each.says, "fix": each.fix, "formula": each.formula}
            | {"explains": each.count, "of": max(each.count, run.count(WRONG))}
            for mistake in verdict.mistakes
            for each in (mistake, *mistake.alternatives)
            if run and each.name
        ],
        "remarks": verdict.notes,
    }
    if run:
        result |= _run_as_json(verdict, run)
    if script:
        loop = run.loop if run and verdict.rule else None
        ending = {"ending": script.execution.ending, "error": script.execution.error or None}
        result |= {
            "rule": verdict.rule,
            "alpha": loop.alpha if loop and isinstance(loop.alpha, float) else None,
            "gamma": loop.gamma if loop else None,
            "updates": script.updates,
            **_place(verdict.mistakes[0].place if verdict.mistakes else None),
            "table": script.table or None,
            "update_lines": list(map(_place, script.update_lines)),
            "other_rules": script.other_rules,
            "script": ending
            | {"watched_all": script.watched_all, "updates": script.all_updates or None},
        }
    return result


def _run_as_json(verdict: Verdict, run: JudgedRun) -> dict[str, object]:
    loop, world, wrong = run.loop, run.shown_world, verdict.first_wrong
    result: dict[str, object] = {
        "expected": None,
        "found": None,
        "rows": len(run.log),
        **{f"{name}_rows": run.count(status) for name, status in report.COUNTS.items()},
        "settings": {
            "algo": loop.rule.name,
            "alpha": loop.alpha,
            "gamma": loop.gamma,
            "init": world.convert(loop.init) if isinstance(loop.init, float) else None,
            "costs": world.costs,
        },
        "assumed": [
            name for name in report.settings_in_words(run) if not report.was_given(run, name)
        ],
        "policy": None,
    }
    if wrong is not None:
        result["expected"] = world.convert(float(run.working.expected[wrong]))
        result["found"] = world.convert(float(run.log.updates.after[wrong]))
    if best := verdict.policy:
        values = {"value": world.convert(best.value), "best_value": world.convert(best.best_value)}
        result["policy"] = best._asdict() | values | {"message": report.policy_in_words(best, run)}
    if run.relearned:
        q, acted = world.convert(report.final_values(run)), run.log.acted_in
        result["actions"] = run.log.actions
        result["q"] = {run.log.states[state]: q[state] for state in np.flatnonzero(acted)}
    return result


def _place(place: Place | None) -> dict[str, object]:
    if place is None:
        return {"file": None, "line": None, "cell": None}
    return place._replace(file=short_path(place.file))._asdict()
