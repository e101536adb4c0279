"""The exercises on planning: the rule, the values before, and a row for each backup."""

import math
from dataclasses import replace

from qtui.engine.errors import InputError
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.planning import Planning
from qtui.engine.runs.sweeps import Sweep
from qtui.tui.explain.planning import explain_backup
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted
from qtui.tui.worksheet.document import END, NO_CHANGE, Answer, Pages, exact, rounded
from qtui.tui.worksheet.world import begun, give_moves

MOST_TERMS = 40  # in one backup
TASK = (
    "Work out each row, in order, and keep at least four digits. Backups that change "
    "nothing are left out, so a state keeps its value until a row gives it another."
)


def planning_worksheet(planning: Planning, count: int, after: int) -> Job[Pages]:
    """Ask for `count` backups, starting once `after` sweeps have finished."""
    step = 1 + (yield from planning.episode_end(after))
    if step > planning.end:
        sweeps = counted(planning.plan_at(planning.end).sweep.number, "sweep")
        raise InputError(f"--after {after}: planning is done after {sweeps}. Give fewer")
    asked, world = _backups(planning.plan_at(step).sweep, count), planning.world
    (first, _), words = asked[0], Words(world)
    states = sorted({state for _, state in asked})
    pairs = [[state, action] for state in states for action in first.actions_read(state)]
    for state in states:
        terms = sum(len(first.terms(state, action)) for action in first.actions_read(state))
        if terms > MOST_TERMS:
            raise InputError(
                f"the backup of {world.state_name(state)} adds up {terms} outcomes, which is too "
                "much for a worksheet. Use a world with fewer actions or outcomes"
            )
    needed = sorted({*states, *(read for state in states for read in first.states_read(state))})
    values = [[world.state_name(s), exact(world.convert(first.before[s]))] for s in needed]
    sheet, key = pages = begun(world, planning.settings)
    sheet.heading("The rule")
    sheet.say(*_the_rule(first, words))
    sheet.heading("The moves")
    give_moves(sheet, pairs, words, first.policy)
    sheet.heading("The values before")
    sheet.table(["V of", "value"], values)

    rows = []
    for n, (sweep, state) in enumerate(asked, 1):
        value, action = world.convert(sweep.after[state]), int(sweep.chosen[state].argmax())
        answer = Answer(words.action(action) if sweep.improves else exact(value))
        rows.append([str(n), str(sweep.number), world.state_name(state), answer])
    result = "new action" if first.improves else "new V(s)"
    pages.ask("Backups", TASK, ["no.", "sweep", "s", result], rows)
    for n, (sweep, state) in enumerate(asked, 1):
        key.heading(f"Backup {n}", 3)
        key.working(explain_backup(sweep, state, words))
    return pages


def _backups(sweep: Sweep, wanted: int) -> list[tuple[Sweep, int]]:
    """The next states whose backups change something, from V as printed and under one policy."""
    sweep, found = replace(sweep, before=rounded(sweep.before)), list[tuple[Sweep, int]]()
    while True:
        for state in sweep.world.acting_states.tolist():
            is_same = math.isclose(sweep.before[state], sweep.after[state], rel_tol=NO_CHANGE)
            if sweep.switched[state] or not is_same:
                found.append((sweep, state))
            if len(found) == wanted:
                return found
        if sweep.improves or sweep.has_settled:
            raise InputError(
                f"only {counted(len(found), 'backup')} from here would change anything. "
                "Ask for fewer --steps, or give another --after"
            )
        sweep = sweep.following()


def _the_rule(sweep: Sweep, words: Words) -> list[str]:
    if sweep.improves:
        tie = "keep the action that has π = 1, or else " * (sweep.settings.ties == "keep")
        result = words.formula("new action = argmax Q(s,·). ") + f"In a tie, {tie}take the first."
    elif sweep.policy is None:
        result = words.formula("new V(s) = max Q(s,·)")
    else:
        result = "new V(s) = Σ π × Q(s,a), over the actions of s"
    reads = "the values as they were before its sweep began"
    return [
        f"γ = {sweep.settings.gamma:.10g}.",
        f"Q(s,a) = Σ p × ({words.r} + γ × V(s′)), over the outcomes of a in s",
        result,
        f"If s′ is marked {END}, V(s′) counts as 0. "
        f"A backup reads {'the newest values' if sweep.in_place else reads}.",
    ]
