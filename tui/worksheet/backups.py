"""The exercises on planning: the rule, the values before, and a row for each backup."""

import math
from dataclasses import replace
from typing import NamedTuple

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.runs.sweeps import Sweep, distinct_outcomes
from qtui.engine.worlds.world import Outcome
from qtui.tui.explain.planning import explain_backup
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted
from qtui.tui.worksheet.document import (
    END,
    NO_CHANGE,
    Answer,
    Pages,
    ended,
    exact,
    heading,
    paragraph,
    rounded,
    table,
    worked_out,
)

MOST_TERMS = 40  # in one backup
TASK = (
    "Work out each row, in order, and keep at least four digits. Backups that change "
    "nothing are left out, so a state keeps its value until a row gives it another."
)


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


def ask_backups(pages: Pages, asked: list[Backup], words: Words) -> None:
    first, world = asked[0].sweep, words.world
    states = sorted({state for _, state in asked})
    pairs = [[state, action] for state in states for action in first.actions_read(state)]
    for state in states:
        count = sum(len(first.terms(state, action)) for action in first.actions_read(state))
        if count > MOST_TERMS:
            raise InputError(
                f"the backup of {world.state_name(state)} adds up {count} outcomes, which is too "
                "much for a worksheet. Use a world with fewer actions or outcomes"
            )
    needed = sorted({*states, *(read for state in states for read in first.states_read(state))})
    values = [[world.state_name(s), exact(world.convert(first.before[s]))] for s in needed]
    pages.give("The rule", *map(paragraph, _the_rule(first, words)))
    pages.give("The moves", the_moves(pairs, words, first.policy))
    pages.give("The values before", table(["V of", "value"], values))

    rows, working = [], []
    for n, (sweep, state) in enumerate(asked, 1):
        value, action = world.convert(sweep.after[state]), int(sweep.chosen[state].argmax())
        answer = Answer(words.action(action) if sweep.improves else exact(value))
        rows.append([str(n), str(sweep.number), world.state_name(state), answer])
        working += [heading(f"Backup {n}", 3), worked_out(explain_backup(sweep, state, words))]
    result = "new action" if first.improves else "new V(s)"
    pages.ask("Backups", TASK, ["no.", "sweep", "s", result], rows)
    pages.key.extend(working)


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


def the_moves(pairs: list[list[int]], words: Words, policy: Floats | None = None) -> str:
    """The outcomes of some states and actions."""
    rows = []
    for state, action in pairs:
        outcomes = (_outcome(each, words) for each in distinct_outcomes(words.world, state, action))
        share = [] if policy is None else [exact(policy[state, action])]
        rows.append([words.state(state).text, words.action(action), *share, "; ".join(outcomes)])
    return table(["s", "a", *["π"] * (policy is not None), "outcomes: probability → s′"], rows)


def _outcome(outcome: Outcome, words: Words) -> str:
    name = words.world.state_name(outcome.next_state)
    onward = ended(name) if outcome.terminated else name
    reward = exact(words.world.convert(outcome.reward))
    noise = f" ± {exact(outcome.noise)}" if outcome.noise else ""
    return f"p = {exact(outcome.probability)} → {onward}, {words.r} = {reward}{noise}"
