"""A checked log, in words and as JSON. The verdict comes first."""

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.causes import Cause
from qtui.engine.checking.optimality import Optimality
from qtui.engine.checking.terms import EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import Verdict
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.rules import RULES
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import LABEL_WIDTH, Remark, Stage, Words, aside, working
from qtui.tui.explain.verdict import found_and_expected
from qtui.tui.numbers import counted, number, percent
from qtui.tui.text import Line, Part, Span, columns, joined, line, spelled, wrapped

WIDEST = 80
SHOWN_STATES, SHOWN_ACTIONS = 12, 6
_COUNTS = {"right": RIGHT, "wrong": WRONG, "unchecked": UNCHECKED, "evaluation": EVALUATION}


def report(verdict: Verdict, width: int, ascii_only: bool) -> list[Line]:
    width, words = min(width, WIDEST), Words(verdict.shown_world)
    sections = [
        _wrong_row(verdict, words),
        _causes(verdict, words),
        [Stage("finding", [working(finding.message)]) for finding in verdict.findings],
        _replayed(verdict, words, ascii_only),
        _basis(verdict, words),
    ]
    style = palette.GOOD if verdict.ok else palette.ALERT
    lines = wrapped(spelled([Span(headline(verdict), style)], ascii_only), width)
    for stages in filter(None, sections):
        lines.append([])
        for label, remarks in stages:
            for index, remark in enumerate(remarks):
                margin = Span(("" if index else label).ljust(LABEL_WIDTH), palette.STRONG)
                lines += wrapped(spelled([margin, *remark.spans], ascii_only), width, LABEL_WIDTH)
    return lines


def headline(verdict: Verdict) -> str:
    row, because = verdict.first_wrong_row, verdict.causes[0].mistake.says if verdict.causes else ""
    if verdict.forgets:
        return "Nothing was learned: the table keeps going back to its starting values."
    if verdict.learned_nothing and row:
        why = f" The cause: {because}." if because else ""
        why = f" {len(verdict.causes)} causes fit." if len(verdict.causes) > 1 else why
        return f"Nothing was learned: the table never changed, though row {row:,} should have.{why}"
    if verdict.learned_nothing:
        could = "could be" if verdict.replay else "was"
        if verdict.log.reward.any():
            return f"Nothing {could} learned: no row shows the table changing."
        return f"Nothing {could} learned: every reward was 0, so the table never changed."
    if row:
        first = f"The first wrong update is at row {row:,}"
        return f"{first}: {because}." if because else f"{first}."
    if verdict.replay:
        return "The log has no Q values to check. This is what it should have learned."
    right, unchecked = verdict.count(RIGHT), verdict.count(UNCHECKED)
    said = "Every update is right"
    if unchecked > right / 20:
        said = f"No update is wrong, of the {right:,} that could be checked"
    if not verdict.changes:
        return f"{said}. None changed the table: each value already equalled its target."
    if verdict.judged.reading.gamma == 0 and verdict.given.gamma != 0:
        return "The updates are right only if γ is 0, which is seldom meant."
    return f"{said}, but see below." if verdict.findings else f"{said}."


def _wrong_row(verdict: Verdict, words: Words) -> list[Stage]:
    if not (row := verdict.first_wrong_row):
        return []
    timeline, log = LogTimeline(verdict), verdict.log
    step = next(timeline.steps(row - 1, row))
    update, equations = step.updates[0], Equations(step.updates[0], words.world)
    end = "terminated" if step.terminated else "truncated" if step.truncated else ""
    moved = line(
        Span(f"state {words.state(step.state).text}", palette.UPDATED),
        f", action {words.action(step.action)} → ",
        words.state(step.next_state, palette.BOOTSTRAP),
    )
    place = f"row {row:,}, episode {step.episode:,}"
    stages = [
        Stage(
            "step", [working(place), working(joined(", ", [moved, words.payoff(step.reward), end]))]
        )
    ]
    values = enumerate(step.next_values[update.table].tolist())
    offered = [f"{words.action(a)}: {words.value(v)}" for a, v in values if v != -np.inf]
    formula = words.r
    if update.next_state != NONE:
        formula += f" + γ × {words.formula(timeline.settings.rule.next_value)}"
        if len(offered) <= 12:
            taken = (
                [] if step.next_action is None else [f"; a′ is {words.action(step.next_action)}"]
            )
            stages.append(Stage("Q(s′,·)", [working(", ".join(offered), *taken)]))
    written = log.written[log.written["row"] == row - 1][:4].tolist()
    others = (f"Q({words.pair(s, a)}) became {words.value(v)}" for _, s, a, v in written)
    return [
        *stages,
        Stage("target", [working(formula, " = ", equations.target_line())]),
        Stage("update", [working("Q + α × (target − Q) = ", equations.update_line())]),
        Stage("log", [working(found_and_expected(timeline, step)), *map(working, others)]),
    ]


def _causes(verdict: Verdict, words: Words) -> list[Stage]:
    if not verdict.first_wrong_row:
        return []
    if not verdict.causes:
        advice = "No known mistake explains this row and those after it."
        if verdict.count(WRONG) > 1:
            advice += " Check what was assumed, below. If α varies, log it in an alpha column."
        return [Stage("cause", [working(advice)])]
    stages = []
    for index, cause in enumerate(verdict.causes):
        mistake, label = cause.mistake, "or" if index else "cause"
        what = line(Span(mistake.name, palette.STRONG), f": {words.formula(cause.formula.text)}")
        stages.append(Stage(label, [working(what), aside(_support(cause, verdict.count(WRONG)))]))
        stages.append(Stage("fix", [working(mistake.fix)]))
    return stages


def _support(cause: Cause, wrong: int) -> str:
    whole = "all" if cause.examined == wrong else "all of"
    share = whole if cause.explained == cause.examined else f"{cause.explained:,} of"
    rows = f"{'the first ' if cause.examined < wrong else ''}{cause.examined:,} wrong rows"
    rows = f"{share} {rows}" if cause.examined > 1 else "this row"
    against = "" if cause.is_consistent else ", though other rows do not make this mistake"
    return f"It explains {rows}{against}."


def _replayed(verdict: Verdict, words: Words, ascii_only: bool) -> list[Stage]:
    """The values of the most visited states."""
    if not verdict.replay or verdict.learned_nothing:
        return []
    log, q = verdict.log, _final_values(verdict)
    visits, actions = log.visits.sum(axis=1), range(min(len(log.actions), SHOWN_ACTIONS))
    states = np.sort(
        (-visits).argsort(kind="stable")[: min(SHOWN_STATES, np.count_nonzero(visits))]
    )
    rows: list[list[Part]] = [["state", *map(words.action, actions), "greedy"]]
    for state in states.tolist():
        values = ["" if q[state, a] == -np.inf else words.value(q[state, a]) for a in actions]
        rows.append([words.state(state), *values, words.actions(best_of(q[state]))])
    remarks = [Remark(row) for row in columns(rows, f"<{'>' * len(actions)}<", ascii_only)]
    if (more := int(np.count_nonzero(visits)) - len(states)) > 0:
        remarks.append(aside(f"and {counted(more, 'state')} less visited; --json lists all"))
    return [Stage("Q", remarks)]


def _final_values(verdict: Verdict) -> Floats:
    return np.where(verdict.shown_world.available, verdict.tables(len(verdict.log))[0], -np.inf)


def _basis(verdict: Verdict, words: Words) -> list[Stage]:
    stages = []
    if verdict.optimality:
        stages.append(Stage("policy", [working(_policy(verdict.optimality, words))]))
    counts = [f"{verdict.count(s):,} {name}" for name, s in _COUNTS.items() if verdict.count(s)]
    total = f"{len(verdict.log):,} in {counted(int(verdict.log.episode[-1]) + 1, 'episode')}"
    stages.append(
        Stage("rows", [working(total if verdict.replay else f"{total}: {', '.join(counts)}")])
    )
    meant = _meant(verdict, words)
    for label, was_given in (("given", True), ("assumed", False)):
        parts = [text for name, text in meant.items() if _was_given(verdict, name) == was_given]
        if parts:
            stages.append(Stage(label, [working(", ".join(parts))]))
    return stages + [Stage("note", [working(remark)]) for remark in verdict.remarks]


def _was_given(verdict: Verdict, name: str) -> bool:
    given = verdict.given
    return getattr(given, name) is not None or (name == "alpha" and bool(given.alpha_decay))


def _meant(verdict: Verdict, words: Words) -> dict[str, str]:
    reading = verdict.judged.reading
    method, gamma = reading.method, verdict.replay.gamma if verdict.replay else reading.gamma
    meant = {"algo": RULES[method.algo].label, "alpha": f"α {reading.schedule.text}"}
    if reading.schedule.summary is None and verdict.first_wrong_row:
        meant["alpha"] += f" (worked with {verdict.judged.alpha[verdict.first_wrong_row - 1]:g})"
    meant["gamma"] = "γ unknown" if gamma is None else f"γ {gamma:g}"
    if method.epsilon is not None and not np.isnan(method.epsilon):
        meant["epsilon"] = f"ε {method.epsilon:g}"
    if isinstance(method.init, float) and not np.isnan(method.init):
        meant["init"] = f"values start at {words.value(method.init)}"
    return meant


def _policy(best: Optimality, words: Words) -> str:
    value = f"the greedy policy's expected {words.return_} is {words.value(best.value)}"
    discount = f"at γ {best.gamma:g}"
    rate, ceiling = best.success_rate, best.best_success_rate
    within = f" within {best.step_limit:,} steps" if best.step_limit else ""
    if best.is_optimal:
        if ceiling is not None and ceiling < 0.995 and rate is not None:
            return (
                f"Already optimal {discount}: it succeeds {percent(rate)} of the time, and this "
                f"world's best success rate is {percent(ceiling)}{within}."
            )
        return f"Already optimal {discount}: {value}."
    optimum = number(words.world.convert(best.best_value))
    text = f"Not optimal {discount}: {value}, and the best is {optimum}."
    if rate is not None and ceiling is not None and rate < 0.995:
        text += f" It reaches the goal {percent(rate)} of the time{within}; the best"
        text += f" success rate is {percent(ceiling)}."
    return text


def as_json(verdict: Verdict) -> dict[str, object]:
    reading, world, row = verdict.judged.reading, verdict.shown_world, verdict.first_wrong_row
    init, words = reading.method.init, Words(world)
    result: dict[str, object] = {
        "ok": verdict.ok,
        "first_wrong_row": row,
        "cause": verdict.cause,
        "findings": [finding._asdict() for finding in verdict.findings],
        "message": headline(verdict),
        "nothing_learned": verdict.learned_nothing,
        "causes": [
            {"name": c.mistake.name, "message": c.mistake.says, "fix": c.mistake.fix}
            | {"formula": c.formula.text, "explains": c.explained, "of": c.examined}
            for c in verdict.causes
        ],
        "expected": None,
        "found": None,
        "rows": len(verdict.log),
        **{f"{name}_rows": verdict.count(status) for name, status in _COUNTS.items()},
        "settings": {
            "algo": reading.method.algo,
            "alpha": reading.schedule.summary,
            "gamma": verdict.replay.gamma if verdict.replay else reading.gamma,
            "init": world.convert(init) if isinstance(init, float) else None,
            "costs": world.costs,
        },
        "assumed": [name for name in _meant(verdict, words) if not _was_given(verdict, name)],
        "remarks": verdict.remarks,
        "policy": None,
    }
    if row:
        timeline = LogTimeline(verdict)
        expected = next(timeline.steps(row - 1, row)).updates[0].q_after
        result["expected"] = world.convert(expected)
        result["found"] = world.convert(timeline.outcome(row).found)
    if best := verdict.optimality:
        values = {"value": world.convert(best.value), "best_value": world.convert(best.best_value)}
        result["policy"] = best._asdict() | values | {"message": _policy(best, words)}
    if verdict.replay:
        q, acted = world.convert(_final_values(verdict)), verdict.log.acted_in
        result["actions"] = verdict.log.actions
        result["q"] = {verdict.log.states[state]: q[state] for state in np.flatnonzero(acted)}
    return result
