"""The verdict on a watched script, in words and as JSON."""

import re
from itertools import groupby

from qtui.engine.checking.scripts.blaming import Place
from qtui.engine.checking.scripts.debugging import ScriptVerdict
from qtui.engine.checking.scripts.watched import Watched
from qtui.engine.checking.verdict import CANNOT_TELL
from qtui.engine.watching import messages
from qtui.tui import palette
from qtui.tui.explain.script import short_path, worked_out
from qtui.tui.explain.stage import Stage, aside, laid_out, working
from qtui.tui.numbers import counted
from qtui.tui.reports import verdict as verdicts
from qtui.tui.text import Line, Span

UNSEEN = (
    "qtui debug reads updates of the form table[…] = … or table[…] += … in your own files. It "
    "does not see into installed packages, compiled functions or other processes."
)


def report(watched: Watched, judged: ScriptVerdict | None, width: int) -> list[Line]:
    ending = [Stage("script", [working(text)]) for text in _ending(watched)]
    if judged is None:
        advice = [] if watched.ending == messages.CRASHED else [Stage("note", [working(UNSEEN)])]
        title = Span(_nothing_seen(watched), palette.ALERT)
        return verdicts.layout(title, [ending + advice], width)
    verdict, wrong = judged.verdict, judged.verdict.first_wrong
    title = Span(headline(judged), palette.GOOD if verdict.ok else palette.ALERT)
    found = Stage("found", [working(_found(judged)), *(aside(_found(x)) for x in judged.others)])
    lines = verdicts.layout(title, [[found]], width)
    if wrong is not None:  # source takes the whole width, as it is hard to read when wrapped
        lines += [[], *laid_out(worked_out(judged, wrong), width)]
    basis = [stage for stage in verdicts.basis(verdict, "measured") if stage.label != "measured"]
    sections = [
        _textbook(judged),
        verdicts.causes(verdict),
        verdicts.findings(verdict),
        basis + ending,
    ]
    sections = [list(map(_in_steps, stages)) for stages in sections]
    return lines + verdicts.layout(Span(""), sections, width)[1:]


def headline(judged: ScriptVerdict) -> str:
    verdict, place = judged.verdict, judged.mistake_at
    if place:
        return f"{_lines([place])}: {verdict.causes[0].mistake.says}."
    return _of_steps(verdicts.headline(verdict))


def _of_steps(text: str) -> str:
    """A log has rows, where a script has steps."""
    return re.sub(r"\b([Rr])ow(?= \d| shows)", lambda r: "Step" if r[1] == "R" else "step", text)


def _found(judged: ScriptVerdict) -> str:
    loop, run, log = judged.verdict.loop, judged.experience.run, judged.verdict.log
    names = dict.fromkeys(roles.formula.store.name for roles in judged.experience.roles.values())
    size = counted(len(judged.experience.layout.states), "state")
    size += "" if log.state_values else f" and {counted(len(log.actions), 'action')}"
    table = f"{' and '.join(names) if len(run.tables) == 2 else run.name} ({size} seen)"
    where = f"{table}, updated at {_lines(judged.lines)}"
    if judged.verdict.exit_status == CANNOT_TELL:
        return f"The table {where}."
    numbers = {"α": loop.alpha, "γ": loop.gamma, "n": loop.steps, "λ": loop.lambda_}
    measured = (
        f"{sign} {value if isinstance(value, str) else format(value, 'g')}"
        for sign, value in numbers.items()
        if value is not None
    )
    return (
        f"{', '.join([loop.rule.label, *measured])}{' (costs)' * log.costs}, in the table {where}."
    )


def _lines(places: list[Place]) -> str:
    parts = []
    for file, same in groupby(places, lambda place: place.file):
        lines = [str(place.line) for place in same]
        parts.append(f"{short_path(file)}, line{'s' * (len(lines) > 1)} {' and '.join(lines)}")
    return "; ".join(parts)


def _in_steps(stage: Stage) -> Stage:
    reworded = ([Span(_of_steps(text), style) for text, style in r.spans] for r in stage.remarks)
    return Stage(stage.label, list(map(working, reworded)))


def _textbook(judged: ScriptVerdict) -> list[Stage]:
    labels = {"log": "script", "step": "at", "update": "textbook"}
    stages = verdicts.wrong_update(judged.verdict)
    return [stage._replace(label=labels.get(stage.label, stage.label)) for stage in stages]


def _nothing_seen(watched: Watched) -> str:
    before = {messages.CRASHED: " before the script failed", messages.FINISHED: ""}
    when = before.get(watched.ending, " before the script was stopped")
    return f"Cannot tell whether the updates are right: no table was seen to learn{when}."


def _ending(watched: Watched) -> list[str]:
    said = {
        messages.STOPPED: "It was stopped, as --steps asked.",
        messages.INTERRUPTED: "It was interrupted.",
        messages.CRASHED: f"It failed with {watched.error.rstrip('.')}.",
    }
    notes = [said[watched.ending]] if watched.ending in said else []
    if watched.error.startswith("ModuleNotFoundError"):
        notes[0] += f" It ran in {watched.python}; name another Python with --python."
    for number in watched.facts[messages.LOST]:
        site = watched.sites[number]
        notes.append(f"Some stores at {_lines([Place(site.file, site.line)])} could not be read.")
    if watched.facts[messages.FULL]:
        notes.append("Only this much was watched. The rest of it ran at full speed, unchecked.")
    return notes


def as_json(watched: Watched, judged: ScriptVerdict | None) -> dict[str, object]:
    script = {
        "ending": watched.ending,
        "error": watched.error or None,
        "watched_all": watched.saw_all,
    }
    if judged is None:
        unknown = dict.fromkeys(("rule", "alpha", "gamma", "file", "line", "cause"))
        told = {"message": _nothing_seen(watched), "cannot_tell": True, "script": script}
        return {"ok": False, "updates": 0, "findings": [], **unknown, **told}
    verdict, loop = judged.verdict, judged.verdict.loop
    is_clear = verdict.exit_status != CANNOT_TELL
    return verdicts.as_json(verdict) | {
        "message": headline(judged),
        "rule": loop.rule.name if is_clear else None,
        "alpha": loop.alpha if is_clear and isinstance(loop.alpha, float) else None,
        "gamma": loop.gamma if is_clear else None,
        "updates": judged.updates,
        **_place(judged.mistake_at),
        "table": judged.experience.run.name,
        "update_lines": list(map(_place, judged.lines)),
        "other_rules": [each.verdict.loop.rule.name for each in judged.others],
        "script": script,
    }


def _place(place: Place | None) -> dict[str, object]:
    """In a notebook, the line is counted within its cell."""
    if place is None:
        return {"file": None, "line": None}
    file, _, cell = place.file.partition(", cell ")
    return {"file": short_path(file), "line": place.line} | ({"cell": int(cell)} if cell else {})
