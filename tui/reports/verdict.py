"""A verdict, in words and as JSON. The headline comes first."""

from dataclasses import asdict

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.check import USE_DEBUG
from qtui.engine.checking.diagnosis.policy import PolicyScore
from qtui.engine.checking.judge import EVALUATION, RIGHT, UNCHECKED, WRONG
from qtui.engine.checking.mistakes import Cause
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import CANNOT_TELL, Verdict
from qtui.engine.learning.agent import NONE
from qtui.engine.runs.events import best_of
from qtui.tui import palette
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import LABEL_WIDTH, Remark, Stage, Words, aside, working
from qtui.tui.explain.verdict import found_and_expected, update_of
from qtui.tui.numbers import counted, number, percent
from qtui.tui.text import Line, Part, Span, columns, joined, line, spelled, wrapped

WIDEST = 80
SHOWN_STATES, SHOWN_ACTIONS = 12, 6
NEARLY = 0.005  # of the best return: a policy that is this close is as good
_COUNTS = {"right": RIGHT, "wrong": WRONG, "unchecked": UNCHECKED, "evaluation": EVALUATION}
_TABLE_FAULTS = {
    "values-forgotten": "Nothing was learned: the table keeps going back to its starting values.",
    "rows-are-one-object": "Every update is written to every state: the rows are one object.",
    "row-shuffled": "The table is scrambled between updates: each row is reordered in place.",
}


def report(verdict: Verdict, width: int) -> list[Line]:
    sections = [
        [Stage("next", [working(USE_DEBUG)])] if verdict.exit_status == CANNOT_TELL else [],
        wrong_update(verdict),
        causes(verdict),
        findings(verdict),
        _relearned(verdict),
        basis(verdict),
    ]
    style = palette.GOOD if verdict.ok else palette.ALERT
    return layout(Span(headline(verdict), style), sections, width)


def layout(title: Span, sections: list[list[Stage]], width: int) -> list[Line]:
    width = min(width, WIDEST)
    lines = wrapped(spelled([title]), width)
    for stages in filter(None, sections):
        lines.append([])
        for label, remarks in stages:
            for index, remark in enumerate(remarks):
                margin = Span(("" if index else label).ljust(LABEL_WIDTH), palette.STRONG)
                lines += wrapped(spelled([margin, *remark.spans]), width, LABEL_WIDTH)
    return lines


def headline(verdict: Verdict) -> str:
    row, because = verdict.first_wrong_row, verdict.causes[0].mistake.says if verdict.cause else ""
    if verdict.table_fault:
        return _TABLE_FAULTS[verdict.table_fault.name]
    if verdict.exit_status == CANNOT_TELL:
        why = verdict.cannot_tell or "none of them could be checked"
        return f"Cannot tell whether the updates are right: {why}."
    if verdict.learned_nothing and row:
        why = f" The cause: {because}." if because else ""
        why = f" {len(verdict.causes)} causes fit." if len(verdict.causes) > 1 else why
        return f"Nothing was learned: the table never changed, though row {row:,} should have.{why}"
    if verdict.learned_nothing:
        could = "could be" if verdict.relearned else "was"
        if verdict.log.reward.any():
            return f"Nothing {could} learned: no row shows the table changing."
        return f"Nothing {could} learned: every reward was 0, so the table never changed."
    if row:
        first = f"The first wrong update is at row {row:,}"
        return f"{first}: {because}." if because else f"{first}."
    if verdict.relearned:
        return "The log has no Q values to check. This is what it should have learned."
    right, unchecked = verdict.count(RIGHT), verdict.count(UNCHECKED)
    said = "Every update is right"
    if unchecked > right / 20:
        said = f"No update is wrong, of the {right:,} that could be checked"
    if not verdict.changes:
        return f"{said}. None changed the table: each value already equalled its target."
    return f"{said}, but see below." if verdict.findings else f"{said}."


def wrong_update(verdict: Verdict) -> list[Stage]:
    """The first, worked out as the textbook has it."""
    if (index := verdict.first_wrong) is None:
        return []
    timeline, log, words = LogTimeline(verdict), verdict.log, Words(verdict.shown_world)
    step = next(timeline.steps(timeline.position - 1, timeline.position))
    update = update_of(timeline, step, index)
    equations = Equations(update, words.world)
    end = "terminated" if step.terminated else "truncated" if step.truncated else ""
    moved = line(
        Span(f"state {words.state(step.state).text}", palette.UPDATED),
        " → " if log.state_values else f", action {words.action(step.action)} → ",
        words.state(step.next_state, palette.BOOTSTRAP),
    )
    place = f"row {verdict.first_wrong_row:,}, episode {step.episode:,}"
    happened = joined(", ", [moved, words.payoff(step.reward), end])
    stages = [Stage("step", [working(place), working(happened)])]
    if update.pair != (step.state, step.action):
        stages.append(Stage("writes", [working(f"Q({words.pair(*update.pair)})")]))
    values = enumerate(step.next_values[update.table].tolist())
    offered = [f"{words.action(a)}: {words.value(v)}" for a, v in values if v != -np.inf]
    formula = words.r if update.span == 1 else f"{update.span} discounted rewards"
    if update.next_state != NONE:
        discount = "γ" if update.span == 1 else f"γ^{update.span}"
        formula += f" + {discount} × {words.formula(verdict.loop.rule.bootstrap.value)}"
        if 1 < len(offered) <= 12 and update.next_state == step.next_state:
            taken = "" if step.next_action is None else f"; a′ is {words.action(step.next_action)}"
            stages.append(Stage("Q(s′,·)", [working(", ".join(offered), taken)]))
    written = log.written[log.written["update"] == index][:4].tolist()
    others = (f"Q({words.pair(s, a)}) became {words.value(v)}" for _, s, a, v in written)
    general = "Q + α × δ × e" if equations.by_trace else "Q + α × (target − Q)"
    general = general.replace("Q", "V") if log.state_values else general
    return [
        *stages,
        Stage("target", [working(formula, " = ", equations.target_line())]),
        Stage("update", [working(f"{general} = ", equations.update_line())]),
        Stage("log", [working(found_and_expected(timeline, step, index)), *map(working, others)]),
    ]


def causes(verdict: Verdict) -> list[Stage]:
    if verdict.first_wrong is None:
        return []
    if not verdict.causes:
        advice = "No known mistake explains the wrong rows. `qtui debug SCRIPT` shows the line."
        log = verdict.log
        ends = log.terminated[log.updates.row[verdict.status == WRONG]]
        if len(ends) > 1 and ends.all():
            share = f"{len(ends):,} of {np.count_nonzero(log.terminated):,}"
            advice = f"Only terminal steps are wrong: {share}. {advice}"
        return [Stage("cause", [working(advice)])]
    stages, words = [], Words(verdict.shown_world)
    for index, cause in enumerate(verdict.causes):
        what = line(Span(cause.mistake.name, palette.STRONG), f": {words.formula(cause.formula)}")
        stages.append(Stage("or" if index else "cause", [working(what), aside(_support(cause))]))
        stages.append(Stage("fix", [working(cause.mistake.fix)]))
    return stages


def _support(cause: Cause) -> str:
    share = "all" if cause.explained == cause.of else f"{cause.explained:,} of"
    return (
        f"It explains {f'{share} {cause.of:,} wrong updates' if cause.of > 1 else 'this update'}."
    )


def findings(verdict: Verdict) -> list[Stage]:
    return [Stage("finding", [working(finding.message)]) for finding in verdict.findings]


def _relearned(verdict: Verdict) -> list[Stage]:
    """The values of the most visited states."""
    if not verdict.relearned or verdict.learned_nothing:
        return []
    log, q, words = verdict.log, _final_values(verdict), Words(verdict.shown_world)
    visits, actions = log.visits.sum(axis=1), range(min(len(log.actions), SHOWN_ACTIONS))
    states = np.sort(
        (-visits).argsort(kind="stable")[: min(SHOWN_STATES, np.count_nonzero(visits))]
    )
    rows: list[list[Part]] = [["state", *map(words.action, actions), "greedy"]]
    for state in states.tolist():
        values = ["" if q[state, a] == -np.inf else words.value(q[state, a]) for a in actions]
        rows.append([words.state(state), *values, words.actions(best_of(q[state]))])
    remarks = [Remark(row) for row in columns(rows, f"<{'>' * len(actions)}<")]
    if (more := int(np.count_nonzero(visits)) - len(states)) > 0:
        remarks.append(aside(f"and {counted(more, 'state')} less visited; --json lists all"))
    return [Stage("Q", remarks)]


def _final_values(verdict: Verdict) -> Floats:
    return np.where(verdict.shown_world.available, verdict.tables(len(verdict.log))[0], -np.inf)


def basis(verdict: Verdict, otherwise: str = "assumed") -> list[Stage]:
    """The policy, the counts and the settings. Those not given are labelled `otherwise`."""
    stages, log = [], verdict.log
    if verdict.policy:
        stages.append(Stage("policy", [working(_policy(verdict.policy, verdict))]))
    total = f"{len(log):,} in {counted(int(log.episode[-1]) + 1, 'episode')}"
    if not verdict.relearned and verdict.exit_status != CANNOT_TELL:
        counts = (f"{verdict.count(s):,} {name}" for name, s in _COUNTS.items() if verdict.count(s))
        made = "" if len(log.updates) == len(log) else f", with {len(log.updates):,} updates"
        total += f"{made}: {', '.join(counts)}"
    stages.append(Stage("rows" if otherwise == "assumed" else "steps", [working(total)]))
    unclear = verdict.exit_status == CANNOT_TELL and otherwise == "assumed"
    for label, was_given in (("given", True), (otherwise, False)):
        parts = [t for name, t in _meant(verdict).items() if _was_given(verdict, name) == was_given]
        if parts and (was_given or not unclear):
            stages.append(Stage(label, [working(", ".join(parts))]))
    return stages + [Stage("note", [working(note)]) for note in verdict.notes]


def _was_given(verdict: Verdict, name: str) -> bool:
    given = verdict.given
    return getattr(given, name, None) is not None or (name == "alpha" and bool(given.alpha_decay))


def _meant(verdict: Verdict) -> dict[str, str]:
    loop, wrong = verdict.loop, verdict.first_wrong
    alpha = f"{loop.alpha:.6g}" if isinstance(loop.alpha, float) else loop.alpha or "unknown"
    if loop.alpha is None and wrong is not None:
        alpha += f" (worked with {verdict.working.alpha[wrong]:g})"
    meant = {"algo": loop.rule.label, "alpha": f"α {alpha}"}
    meant["gamma"] = "γ unknown" if loop.gamma is None else f"γ {loop.gamma:g}"
    numbers = {
        "epsilon": ("ε", loop.epsilon),
        "n": ("n", loop.steps),
        "lambda": ("λ", loop.lambda_),
    }
    meant |= {name: f"{sign} {v:g}" for name, (sign, v) in numbers.items() if v is not None}
    if isinstance(loop.init, float) and not np.isnan(loop.init):
        meant["init"] = f"values start at {Words(verdict.shown_world).value(loop.init)}"
    return meant


def _policy(best: PolicyScore, verdict: Verdict) -> str:
    words, gap = Words(verdict.shown_world), best.best_value - best.value
    value, optimum = map(words.world.convert, (best.value, best.best_value))
    expected = f"the greedy policy's expected {words.return_} is"
    discount = f"at γ {best.gamma:g}"
    rate, ceiling = best.success_rate, best.best_success_rate
    within = f" within {best.step_limit:,} steps" if best.step_limit else ""
    if best.is_optimal:
        if ceiling is not None and ceiling < 0.995 and rate is not None:
            return (
                f"Already optimal {discount}: it succeeds {percent(rate)} of the time, and this "
                f"world's best success rate is {percent(ceiling)}{within}."
            )
        return f"Already optimal {discount}: {expected} {number(value)}."
    if gap <= NEARLY * abs(optimum) or number(value) == number(optimum):
        text = f"As good as optimal {discount}: {expected} {number(value, 4)}, and the best is "
        text += f"{number(optimum, 4)}."
    else:
        text = f"Not optimal {discount}: {expected} {number(value)}, and the best is "
        text += f"{number(optimum)}."
    if rate is not None and ceiling is not None and rate < 0.995:
        text += f" It reaches the goal {percent(rate)} of the time{within}; the best"
        text += f" success rate is {percent(ceiling)}."
    return text


def as_json(verdict: Verdict) -> dict[str, object]:
    loop, world, wrong = verdict.loop, verdict.shown_world, verdict.first_wrong
    unclear = verdict.exit_status == CANNOT_TELL
    result: dict[str, object] = {
        "ok": verdict.ok,
        "first_wrong_row": verdict.first_wrong_row,
        "cause": verdict.cause,
        "findings": [asdict(finding) for finding in verdict.findings],
        "message": headline(verdict) + f" {USE_DEBUG}" * unclear,
        "cannot_tell": unclear,
        "nothing_learned": verdict.learned_nothing,
        "causes": [
            {"name": mistake.name, "message": mistake.says, "fix": mistake.fix}
            | {"formula": formula, "explains": explained, "of": of}
            for mistake, formula, explained, of in verdict.causes
        ],
        "expected": None,
        "found": None,
        "rows": len(verdict.log),
        **{f"{name}_rows": verdict.count(status) for name, status in _COUNTS.items()},
        "settings": {
            "algo": loop.rule.name,
            "alpha": loop.alpha,
            "gamma": loop.gamma,
            "init": world.convert(loop.init) if isinstance(loop.init, float) else None,
            "costs": world.costs,
        },
        "assumed": [name for name in _meant(verdict) if not _was_given(verdict, name)],
        "remarks": verdict.notes,
        "policy": None,
    }
    if wrong is not None:
        result["expected"] = world.convert(float(verdict.working.expected[wrong]))
        result["found"] = world.convert(float(verdict.log.updates.after[wrong]))
    if best := verdict.policy:
        values = {"value": world.convert(best.value), "best_value": world.convert(best.best_value)}
        result["policy"] = best._asdict() | values | {"message": _policy(best, verdict)}
    if verdict.relearned:
        q, acted = world.convert(_final_values(verdict)), verdict.log.acted_in
        result["actions"] = verdict.log.actions
        result["q"] = {verdict.log.states[state]: q[state] for state in np.flatnonzero(acted)}
    return result
