"""The exercises on planning: the rule, the values before, and a row for each backup."""

import math
from dataclasses import replace
from typing import NamedTuple

from qtui.engine.errors import InputError
from qtui.engine.planning.sweeps import Sweep, Term
from qtui.tui.explain.backup import explain_backup
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted
from qtui.tui.worksheet.document import BLANK, heading, paragraph, table, worked_out
from qtui.tui.worksheet.exercises import END, NO_CHANGE, exact, rounded

MOST_TERMS = 40  # in one backup


class Backup(NamedTuple):
    sweep: Sweep
    state: int


def backups(sweep: Sweep, wanted: int) -> list[Backup]:
    """The next ones that change something, from V as it will be printed. They share one policy."""
    sweep, found = replace(sweep, before=rounded(sweep.before)), list[Backup]()
    while True:
        for state in sweep.world.acting_states.tolist():
            is_same = math.isclose(sweep.before[state], sweep.after[state], rel_tol=NO_CHANGE)
            if sweep.switched[state] or not is_same:
                found.append(Backup(sweep, state))
            if len(found) == wanted:
                return found
        if sweep.improves or sweep.has_settled:
            raise InputError(
                f"only {counted(len(found), 'backup')} from here would change anything. "
                "Ask for fewer --steps, or give another --after"
            )
        sweep = sweep.following()


def the_sheet(asked: list[Backup], words: Words) -> list[str]:
    moves, needed = _the_moves(asked, words)
    before, name = asked[0].sweep.before, words.world.state_name
    values = [[name(state), exact(words.world.convert(before[state]))] for state in sorted(needed)]
    return [
        heading("The rule"),
        *map(paragraph, _the_rule(asked[0].sweep, words)),
        heading("The moves"),
        moves,
        heading("The values before"),
        table(["V of", "value"], values),
        heading("Backups"),
        paragraph(
            "Work out each row, in order, and keep at least four digits. Backups that change "
            "nothing are left out, so a state keeps its value until a row gives it another."
        ),
        _the_rows(asked, words, answered=False),
    ]


def the_key(asked: list[Backup], words: Words) -> list[str]:
    blocks: list[str] = [heading("Backups"), _the_rows(asked, words, answered=True)]
    for n, (sweep, state) in enumerate(asked, 1):
        blocks += [heading(f"Backup {n}", 3), worked_out(explain_backup(sweep, state, words))]
    return blocks


def _the_rule(sweep: Sweep, words: Words) -> list[str]:
    if sweep.improves:
        tie = "keep the action that has π = 1, or else " * sweep.keeps_ties
        result = words.formula("new action = argmax Q(s,·). ") + f"In a tie, {tie}take the first."
    elif sweep.policy is None:
        result = words.formula("new V(s) = max Q(s,·)")
    else:
        result = "new V(s) = Σ π × Q(s,a), over the actions of s"
    reads = "the values as they were before its sweep began"
    return [
        f"γ = {sweep.gamma:.10g}.",
        f"Q(s,a) = Σ p × ({words.r} + γ × V(s′)), over the outcomes of a in s",
        result,
        f"If s′ is marked {END}, V(s′) counts as 0. "
        f"A backup reads {'the newest values' if sweep.in_place else reads}.",
    ]


def _the_moves(asked: list[Backup], words: Words) -> tuple[str, set[int]]:
    """Each action that a backup needs, and the states whose values are read."""
    sweep, world = asked[0].sweep, words.world
    rows, needed = [], {state for _, state in asked}
    for state in sorted(needed):
        terms = {action: sweep.terms(state, action) for action in sweep.actions_read(state)}
        if (count := sum(map(len, terms.values()))) > MOST_TERMS:
            raise InputError(
                f"the backup of {world.state_name(state)} adds up {count} outcomes, which is too "
                "much for a worksheet. Use a world with fewer actions or outcomes"
            )
        needed.update(sweep.states_read(state))
        for action, outcomes in terms.items():
            listed = "; ".join(_outcome(each, words) for each in outcomes)
            share = [] if sweep.policy is None else [exact(sweep.policy[state, action])]
            rows.append([world.state_name(state), words.action(action), *share, listed])
    header = ["s", "a", *["π"] * (sweep.policy is not None), f"outcomes: p → s′, {words.r}"]
    return table(header, rows), needed


def _outcome(term: Term, words: Words) -> str:
    onward = END if term.terminated else words.world.state_name(term.next_state)
    reward = exact(words.world.convert(term.reward))
    return f"{exact(term.probability)} → {onward}, {words.r} = {reward}"


def _the_rows(asked: list[Backup], words: Words, *, answered: bool) -> str:
    rows = []
    for n, (sweep, state) in enumerate(asked, 1):
        value, action = words.world.convert(sweep.after[state]), int(sweep.chosen[state].argmax())
        answer = words.action(action) if sweep.improves else exact(value)
        rows.append(
            [str(n), str(sweep.number), words.state(state).text, answer if answered else BLANK]
        )
    result = "new action" if asked[0].sweep.improves else "new V(s)"
    return table(["no.", "sweep", "s", result], rows)
