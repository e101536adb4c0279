"""A verdict on a log or a script, in words. The headline comes first."""

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.check import USE_DEBUG
from qtui.engine.checking.diagnosis.policy import PolicyScore
from qtui.engine.checking.evidence import Check, Difference, Finding, Place, Result, Script
from qtui.engine.checking.rules import RULES
from qtui.engine.checking.run import EVALUATION, RIGHT, UNCHECKED, WRONG, JudgedRun
from qtui.engine.checking.timeline import LogTimeline
from qtui.engine.checking.verdict import CANNOT_TELL, Verdict
from qtui.engine.runs.events import best_of
from qtui.engine.watching.execution import CRASHED, INTERRUPTED, STOPPED, TIMED_OUT, Execution
from qtui.tui import palette
from qtui.tui.explain.script import JudgedStep
from qtui.tui.explain.stage import Remark, Stage, Words, aside, laid_out, working
from qtui.tui.explain.verdict import CHECK_WIDTH, check_line, check_name, where
from qtui.tui.numbers import counted, number, percent
from qtui.tui.text import Line, Part, Span, columns, joined, paragraph, plain

WIDEST = 80  # but for source, which is hard to read when it is wrapped
SHOWN_STATES, SHOWN_ACTIONS = 12, 6
NEARLY = 0.005  # of the best return: a policy that is this close is as good
FEW = 0.05  # of the right updates: a log cannot show every term of its first and last ones
UNSEEN = (
    "qtui debug reads the updates in your own files. It does not see into installed packages, "
    "compiled functions or other processes."
)
COUNTS = {"right": RIGHT, "wrong": WRONG, "unchecked": UNCHECKED, "evaluation": EVALUATION}


def report(verdict: Verdict, width: int) -> list[Line]:
    run, narrow = verdict.run, min(width, WIDEST)
    title = Span(headline(verdict), palette.GOOD if verdict.ok else palette.ALERT)
    blocks = [paragraph(narrow, title), laid_out(_found(verdict), narrow)]
    timeline = LogTimeline(verdict, draws_grid=False) if verdict.first_wrong is not None else None
    for mistake in verdict.mistakes:
        if mistake is not verdict.mistakes[0]:
            blocks.append(paragraph(narrow, Span(_accusation(verdict, mistake), palette.ALERT)))
        blocks += _first_wrong(timeline, mistake, width) if timeline else []
        blocks.append(laid_out(_cause(verdict, mistake), narrow))
    said = {mistake.says for mistake in verdict.mistakes}
    findings = [_finding(each) for each in verdict.findings if each.failure not in said]
    blocks.append(laid_out(findings, narrow))
    if run and run.relearned:
        blocks.append(laid_out(_relearned(run), narrow))
    elif run:
        checks = (paragraph(narrow, check_line(verdict, c), indent=CHECK_WIDTH) for c in Check)
        blocks.append([spans for lines in checks for spans in lines])
    blocks.append(laid_out(_basis(verdict), narrow))
    return [spans for block in filter(None, blocks) for spans in ([], *block)][1:]


def headline(verdict: Verdict) -> str:
    run, script, mistakes = verdict.run, verdict.script, verdict.mistakes
    if mistakes:
        more = f" This is the first of {len(mistakes)} mistakes." * (len(mistakes) > 1)
        return _accusation(verdict, mistakes[0]) + more
    if run is None or verdict.exit_status == CANNOT_TELL:
        return f"Cannot tell whether the updates are right: {verdict.doubt}."
    for finding in verdict.findings:
        if finding.failure:
            said = f"mistake found in the updates, but {finding.failure}."
            return f"{where(finding.place)}: no {said}" if finding.place else f"No {said}"
    if verdict.learned_nothing:
        could = "could be" if run.relearned else "was"
        if run.log.reward.any():
            return f"Nothing {could} learned: no {run.log.unit} shows the table changing."
        return f"Nothing {could} learned: every reward was 0, so the table never changed."
    if script and script.crashed:
        return "No mistake found in the updates, but the script failed."
    if run.relearned:
        return "The log has no Q values to check. This is what it should have learned."
    return _all_clear(verdict, run)


def _all_clear(verdict: Verdict, run: JudgedRun) -> str:
    left = [check_name(c) for c, result in verdict.checks.items() if result is Result.UNCHECKED]
    if not left and run.count(UNCHECKED) > FEW * run.count(RIGHT):
        left = [counted(run.count(UNCHECKED), "update")]
    said, script = "No mistake found" if left else "Every update is right", verdict.script
    if script and not script.watched_all:
        some = f" in the {script.updates:,} updates" if left else f", of the {script.updates:,}"
        said += f"{some} that were watched"
    said += ", but see below." if verdict.findings else "."
    said += f" Not checked: {', '.join(left)}." * bool(left)
    return said + " None changed the table: each already equalled its target." * (not run.changes)


def _accusation(verdict: Verdict, mistake: Difference) -> str:
    if mistake.place:
        return f"{where(mistake.place)}: {mistake.says}."
    assert verdict.run
    at = f"{verdict.run.log.unit} {verdict.row_of(mistake):,}"
    says = f"{1 + len(mistake.alternatives)} causes fit" if mistake.is_ambiguous else mistake.says
    if verdict.first_wrong is None:
        return f"The table is spoilt between updates, first at {at}: {says}."
    if verdict.learned_nothing:
        return f"Nothing was learned: the table never changed, though {at} should have: {says}."
    return f"The first wrong update is at {at}: {says}."


def _found(verdict: Verdict) -> list[Stage]:
    run, script = verdict.run, verdict.script
    if not script:
        return [Stage("next", [working(USE_DEBUG)])] * (verdict.exit_status == CANNOT_TELL)
    if not run:
        return []
    log, size = run.log, counted(len(run.log.states), "state")
    size += "" if log.state_values else f" and {counted(len(log.actions), 'action')}"
    table = f"table {script.table} ({size}), updated at {where(*script.update_lines)}."
    if not verdict.rule:
        return [Stage("found", [working(f"The {table}")])]
    meant = (
        text
        for name, text in settings_in_words(run).items()
        if name != "init" and "unknown" not in text
    )
    found = working(f"{', '.join(meant)}{' (costs)' * log.costs}, in the {table}")
    others = [aside(f"Another run: {RULES[rule].label}.") for rule in script.other_rules]
    return [Stage("found", [found, *others])]


def _first_wrong(timeline: LogTimeline, mistake: Difference, width: int) -> list[list[Line]]:
    """The lines that went into the first update that a mistake made wrong, and then its sums."""
    run, row = timeline.run, int(timeline.run.log.updates.row[mistake.first])
    judged = JudgedStep(timeline, next(timeline.steps(row, row + 1)), mistake)
    source = []
    for place, text, note, distance in judged.listing() if judged.script else ():
        here = Span("  ← here" * (distance < 0), palette.ALERT)
        gave = [working(Span("# ", palette.FAINT), note)] * bool(note)
        if distance <= 0:
            source.append(Stage(f"line {place.line}", [working(plain(text).strip(), here), *gave]))
    if judged.script and not run.differs[mistake.first]:  # no single value shows it
        return [laid_out(source, width)]
    narrow = min(width, WIDEST)
    return [laid_out(source, width), laid_out(judged.in_full(narrow), narrow)]


def _cause(verdict: Verdict, mistake: Difference) -> list[Stage]:
    assert verdict.run
    stages, words = [], Words(verdict.run.shown_world)
    for each in (mistake, *mistake.alternatives):
        name = Span(each.name, palette.STRONG) if each.name else "no known mistake fits"
        what = working(joined(": ", [name, words.formula(each.formula) * (each is not mistake)]))
        stages.append(Stage("cause" if each is mistake else "or", [what]))
        if each is mistake:
            stages[0].remarks.append(aside(f"It shows in {counted(mistake.count, 'update')}."))
        more = "" if each.name or verdict.script else " `qtui debug SCRIPT` shows the line."
        stages.append(Stage("fix", [working(each.fix, more)]))
    return stages


def _finding(finding: Finding) -> Stage:
    at = [working(Span(where(finding.place), palette.STRONG))] if finding.place else []
    return Stage("finding", [*at, working(finding.message)])


def _relearned(run: JudgedRun) -> list[Stage]:
    """The values of the most visited states."""
    if run.learned_nothing:
        return []
    log, q, words = run.log, final_values(run), Words(run.shown_world)
    visits, actions = log.visits.sum(axis=1), range(min(len(log.actions), SHOWN_ACTIONS))
    most_visited = (-visits).argsort(kind="stable")[: np.count_nonzero(visits)]
    states = np.sort(most_visited[:SHOWN_STATES])
    rows: list[list[Part]] = [["state", *map(words.action, actions), "greedy"]]
    for state in states.tolist():
        values = ["" if q[state, a] == -np.inf else words.value(q[state, a]) for a in actions]
        rows.append([words.state(state), *values, words.actions(best_of(q[state]))])
    remarks = [Remark(row) for row in columns(rows, f"<{'>' * len(actions)}<")]
    if more := len(most_visited) - len(states):
        remarks.append(aside(f"and {counted(more, 'state')} less visited; --json lists all"))
    return [Stage("Q", remarks)]


def final_values(run: JudgedRun) -> Floats:
    return np.where(run.shown_world.available, run.tables(len(run.log))[0], -np.inf)


def _basis(verdict: Verdict) -> list[Stage]:
    """The policy, the counts and the settings."""
    run, script, said = verdict.run, verdict.script, []
    if script and not (run or script.crashed or verdict.cannot_tell):
        said.append(("note", UNSEEN))
    if run:
        said += [("policy", policy_in_words(verdict.policy, run))] if verdict.policy else []
        said.append((f"{run.log.unit}s", _counts(verdict, run)))
        meant = settings_in_words(run).items()
        said.append(("given", ", ".join(t for name, t in meant if was_given(run, name))))
        if not script and verdict.rule:
            said.append(("assumed", ", ".join(t for name, t in meant if not was_given(run, name))))
    said += [("note", note) for note in verdict.notes]
    said += [("watched", _watched(script)), ("script", _ending(script.execution))] if script else []
    return [Stage(label, [working(text)]) for label, text in said if text]


def _counts(verdict: Verdict, run: JudgedRun) -> str:
    log, period = run.log, "sweep" if run.plans else "episode"
    total = f"{len(log):,} in {counted(int(log.episode[-1]) + 1, period)}"
    if run.relearned or not verdict.rule or (verdict.mistakes and verdict.first_wrong is None):
        return total
    counts = (f"{run.count(s):,} {name}" for name, s in COUNTS.items() if run.count(s))
    made = "" if len(log.updates) == len(log) else f", with {len(log.updates):,} updates"
    return f"{total}{made}: {', '.join(counts)}"


def _watched(script: Script) -> str:
    if script.watched_all or not script.updates:
        return f"all {counted(script.updates, 'update')}" * bool(script.updates)
    if script.all_updates > script.updates:
        share = percent(script.updates / script.all_updates)
        return f"{script.updates:,} of {script.all_updates:,} updates ({share})"
    return f"{counted(script.updates, 'update')}, and not the whole run"


def _ending(script: Execution) -> str:
    at = f", at {where(Place.at(*script.ended_at))}" if script.ended_at else ""
    said = {
        STOPPED: "It was stopped, as --steps asked.",
        INTERRUPTED: f"It was interrupted{at}.",
        TIMED_OUT: f"It was stopped by --timeout{at}.",
        CRASHED: f"It failed with {script.error.rstrip('.')}{at}.",
    }.get(script.ending, "")
    if script.error.startswith("ModuleNotFoundError"):
        said += f" It ran in {script.python}; name another Python with --python."
    return said


def was_given(run: JudgedRun, name: str) -> bool:
    given = run.given
    return getattr(given, name, None) is not None or (name == "alpha" and bool(given.alpha_decay))


def settings_in_words(run: JudgedRun) -> dict[str, str]:
    loop, wrong = run.loop, np.flatnonzero(run.status == WRONG)[:1]
    alpha = f"{loop.alpha:.6g}" if isinstance(loop.alpha, float) else loop.alpha or "unknown"
    if loop.alpha is None and len(wrong):
        alpha += f" (worked with {run.working.alpha[wrong[0]]:g})"
    meant = {"algo": loop.rule.label, "alpha": f"α {alpha}"}
    meant["gamma"] = "γ unknown" if loop.gamma is None else f"γ {loop.gamma:g}"
    numbers = ("epsilon", "ε", loop.epsilon), ("n", "n", loop.steps), ("lambda", "λ", loop.lambda_)
    meant |= {name: f"{sign} {value:g}" for name, sign, value in numbers if value is not None}
    if isinstance(loop.init, float) and not np.isnan(loop.init):
        meant["init"] = f"values start at {Words(run.shown_world).value(loop.init)}"
    return meant


def policy_in_words(best: PolicyScore, run: JudgedRun) -> str:
    words, rate, ceiling = Words(run.shown_world), best.success_rate, best.best_success_rate
    value, optimum = map(words.world.convert, (best.value, best.best_value))
    is_near = abs(optimum - value) <= NEARLY * abs(optimum) or number(value) == number(optimum)
    grade = "Already" if best.is_optimal else "As good as" if is_near else "Not"
    decimals = 4 if grade == "As good as" else None
    text = f"{grade} optimal at γ {best.gamma:g}: the greedy policy's expected {words.return_} is "
    text += number(value, decimals)
    text += "." if best.is_optimal else f", and the best is {number(optimum, decimals)}."
    if rate is not None and ceiling is not None and rate < 1 - NEARLY:
        within = f" within {best.step_limit:,} steps" if best.step_limit else ""
        text += f" It reaches the goal {percent(rate)} of the time{within}; this world's best"
        text += f" success rate is {percent(ceiling)}."
    return f"{text} {best.reason}".rstrip() if grade == "Not" else text
