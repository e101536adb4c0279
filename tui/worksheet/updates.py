"""The exercises on updates: the rule, the table before, and a row for each update."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError
from qtui.engine.learning.agent import NONE
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.update import ALL_OUTCOMES, AVERAGE, BEST
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.events import Update, best_of
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.snapshot import divergence
from qtui.tui.explain.equations import Equations
from qtui.tui.explain.stage import TABLES, Words
from qtui.tui.explain.step import StepStory
from qtui.tui.numbers import counted
from qtui.tui.reports.start import value_rows
from qtui.tui.worksheet.boundaries import ask_boundaries
from qtui.tui.worksheet.document import END, NO_CHANGE, Answer, Page, Pages, ended, exact, rounded
from qtui.tui.worksheet.world import begun, give_moves

MOST_SEARCHED = 2_000_000  # steps, for each exercise
MOST_COLUMNS, MOST_OUTCOMES = 12, 20
WHOLE_TABLE = 12  # states; of a larger table, only the rows that are needed are printed
MOST_REWARDS = 8  # a longer sum is given, not asked for
SAME = "same"
TASK = (
    "Work out the target and the new value in each row, in order. Each new value replaces the old "
    "one, so later rows must use it. Keep at least four digits. Updates that change nothing are "
    "left out, so a row may not start where the row before it ended."
)


class Exercise(NamedTuple):
    story: StepStory
    nth: int  # which of the step's updates

    @property
    def update(self) -> Update:
        return self.story.step.updates[self.nth]

    @property
    def by_trace(self) -> bool:
        return Equations(self.update, self.story.words.world).by_trace


def worksheet(run: Run, count: int, seed: int) -> Job[Pages]:
    """Ask for `count` updates, starting from the values that the run has now."""
    paper = _on_paper(run, seed)
    world, settings, tables = paper.world, paper.settings, paper.snapshot().tables
    asked, words = (yield from _exercises(paper, count)), Words(world)
    pages = begun(world, settings)
    needed = {state for each in asked for state in (each.update.state, each.update.next_state)}
    states = sorted(state for state in needed if state >= 0)
    if not world.layout and (world.outcomes["probability"] > 0).sum() <= MOST_OUTCOMES:
        give_moves(pages.sheet, np.argwhere(world.available).tolist(), words, None)
    if run.prelude and settings.init == "boundaries":
        ask_boundaries(pages, run.prelude, states, words)
    elif len(world.acting_states) <= WHOLE_TABLE:
        states = world.acting_states.tolist()
    if asked:
        _give_rule(pages.sheet, asked, settings, words)
        _give_table(pages.sheet, states, tables, words)
        _ask_updates(pages, asked, words)
    for page in pages:
        page.say(f"This is version {seed} of the sheet. Each version has its own key.")
    return pages


def _on_paper(run: Run, seed: int) -> Run:
    """A new episode from the run's values as they will be printed, so that the key fits those."""
    snapshot, reached = run.snapshot(), run.learner.arrays()
    if trouble := divergence(snapshot.world, snapshot.q):
        raise InputError(trouble)
    fresh = Run(snapshot.world, replace(snapshot.settings, seed=seed), np.zeros(run.world.shape))
    tables = rounded(reached["q"])
    if len(tables) > 1:
        tables[0] = (tables[1] + tables[2]) / 2
    counts = {name: reached[name].copy() for name in ("visits", "update_counts")}
    fresh.history.checkpoints.adopt(0, fresh.history.state_at(0) | counts | {"q": tables})
    fresh.history.restore(0)
    return fresh


def _exercises(run: Run, wanted: int) -> Job[list[Exercise]]:
    """The next updates that change a value. Leaving out the others leaves the table the same."""
    changes = parse_condition(f"abs(q_after - q_before) > {NO_CHANGE} * abs(q_before)", run.world)
    found: list[Exercise] = []
    while len(found) < wanted:
        if not (yield from search.advance(run, run.steps + MOST_SEARCHED, [changes])):
            raise InputError(
                f"after {counted(len(found), 'update')}, {MOST_SEARCHED:,} steps changed no value. "
                "Ask for fewer --steps, explore more, or give another --init"
            )
        story = StepStory(run.recent, Words(run.world_at(run.steps - 1)), run.settings)
        made = story.step.updates
        shared = any(update.trace != 1 for update in made)  # the first gives the others their δ
        for nth, update in enumerate(made):
            is_same = math.isclose(update.q_before, update.q_after, rel_tol=NO_CHANGE)
            if (shared and not nth) or not is_same:
                found.append(Exercise(story, nth))
    return found[:wanted]


def _ask_updates(pages: Pages, asked: list[Exercise], words: Words) -> None:
    steps = [each.story.step.step for each in asked]
    rows = [
        {"no.": str(n)} | _row(each, 1 + steps.index(each.story.step.step), words)
        for n, each in enumerate(asked, 1)
    ]
    order = "no.", "s", "a", words.r, "s′", "a′", "given", "target", "new Q(s,a)"
    header = [name for name in order if any(row.get(name) for row in rows)]
    pages.ask("Updates", TASK, header, [[row.get(name, "") for name in header] for row in rows])
    pages.key.say("The working shows fewer digits.")
    for n, (story, nth) in enumerate(asked, 1):
        pages.key.heading(f"Update {n}: {words.pair(*story.step.updates[nth].pair)}", 3)
        pages.key.working([story.further(nth)] if nth else story.stages[-2:])


def _give_rule(sheet: Page, asked: list[Exercise], settings: Settings, words: Words) -> None:
    rule, r, updates = settings.rule, words.r, [each.update for each in asked]
    next_value = words.formula(rule.next_value)
    alpha = "Each row gives its α" if settings.alpha_decay else f"α = {settings.alpha:.10g}"
    lines = [f"{alpha}, and γ = {settings.gamma:.10g}."]
    if rule.program:
        lines.append(f"The function below gives the target from {r}, γ and the row of s′.")
        if words.world.costs:
            lines[-1] += " It works with rewards, so change the sign of what goes in and comes out."
        if "param" in rule.uses:
            lines[-1] += f" Its last argument is {settings.param:.10g}."
    elif any(update.span > 1 for update in updates):
        sum_ = f"{r}(1) + γ × {r}(2) + ... + γ^(n−1) × {r}(n)"
        lines.append(f"target = {sum_} + γ^n × {next_value}, where the row lists n values of {r}")
    else:
        lines.append(f"target = {r} + γ × {next_value}")
    lines.append("new Q(s,a) = Q(s,a) + α × (target − Q(s,a))")
    notes = [f"If s′ is marked {END}, the episode is over, and the target has no next value."]
    if any(update.next_action == BEST for update in updates):
        best = "smallest" if words.world.costs else "largest"
        notes.append(f"{next_value} is the {best} value in the row of s′.")
    if rule.averages:
        notes.append("Each row gives π, the chance of each action in s′.")
    if rule.tables > 1:
        notes.append(
            "Each row names the table that learns. a* is that table's best action in s′, "
            "and Q(s′,a*) is read from the other table."
        )
    if any(each.by_trace for each in asked):
        notes.append(
            "A row with a trace e has new Q(s,a) = Q(s,a) + α × δ × e. The TD error δ is "
            f"target − Q(s,a) in the row of the move. A {SAME!r} row shares its target and δ."
        )
    sheet.heading("The rule")
    sheet.say(*lines, " ".join(notes))
    if rule.program:
        sheet.code(rule.program.source)


def _give_table(sheet: Page, states: list[int], tables: Floats, words: Words) -> None:
    sheet.heading("The table before")
    if len(states) < len(words.world.acting_states):
        sheet.say("Only the rows that you need are shown.")
    for index in range(len(tables))[-2:]:
        header, *rows = value_rows(words.world, tables[index], states, exact)
        for first in range(1, len(header), MOST_COLUMNS):
            part = slice(first, first + MOST_COLUMNS)
            sheet.table([TABLES[index], *header[part]], ([row[0], *row[part]] for row in rows))


def _row(exercise: Exercise, first_row: int, words: Words) -> dict[str, str]:
    """What a student is told and asked about one update. `first_row` is that of its step."""
    (story, nth), update, world = exercise, exercise.update, words.world
    step, rule = story.step, story.settings.rule
    if rule.program and not rule.given:
        raise InputError(f"{rule.name} defines learn. A worksheet needs a file that defines target")
    if update.next_state == ALL_OUTCOMES:
        raise InputError(
            f"in {world.name}, {rule.name} averages over a whole model, which is too much for "
            "a worksheet. Use a world with no slips, or another --algo"
        )
    row = {"s": world.state_name(update.state), "a": words.action(update.action)}
    target, after = (exact(world.convert(value)) for value in (update.target, update.q_after))
    is_stated = update.span > MOST_REWARDS and update.target == update.rewards  # as its sum
    row |= {"target": target if is_stated else Answer(target), "new Q(s,a)": Answer(after)}
    given = [f"α = {exact(update.alpha)}"] if story.settings.alpha_decay else []
    if exercise.by_trace:
        given.append(f"e = {exact(update.trace)}")
        if nth:
            return row | {words.r: SAME, "s′": SAME, "given": "; ".join(given)}

    is_planned = rule.further and rule.further.from_model and (nth or not rule.one_step)
    if is_planned:
        bonus = f", with the bonus in {words.r}" * rule.has_bonus(story.settings)
        given.append(f"from the model{bonus}")
    rewards = [step.reward for step in story.recent[-update.span :]]
    if update.span > MOST_REWARDS:
        total = exact(world.convert(update.rewards))
        row[words.r] = f"n = {update.span}, with a discounted sum of {total}"
    else:
        listed = rewards if update.span > 1 else [update.rewards if update.span else step.reward]
        row[words.r] = ", ".join(exact(world.convert(reward)) for reward in listed)
    if update.next_state != NONE:
        row["s′"] = world.state_name(update.next_state)
    else:
        row["s′"] = END if is_planned else ended(world.state_name(step.next_state))

    is_stale = rule.further and not rule.further.chained
    if is_stale and any(made.state == update.next_state for made in step.updates[:nth]):
        given.append(f"read s′ as it was before row {first_row}")
    if update.table:
        given.append(f"{TABLES[update.table]} learns")
        if update.next_action >= 0 and len(best_of(step.next_values[update.table])) > 1:
            given.append(f"a* = {words.action(update.next_action)}, which won a tie")
    elif update.next_action >= 0:
        row["a′"] = words.action(update.next_action)
    elif update.next_action == AVERAGE and rule.averages and step.next_policy is not None:
        offered = world.offered(update.next_state)
        chances = (f"{words.action(a)} {exact(step.next_policy[a])}" for a in offered)
        given.append(f"π: {', '.join(chances)}")
    return row | {"given": "; ".join(given)}
