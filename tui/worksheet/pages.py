"""A worksheet that can be solved with no computer, and its key."""

from typing import NamedTuple

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.planning import Planning
from qtui.engine.runs.run import Run
from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.engine.worlds.world import World
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted, number
from qtui.tui.worksheet import backups, boundaries, updates
from qtui.tui.worksheet.document import grid_map, heading, paragraph, table
from qtui.tui.worksheet.exercises import exercises, on_paper

LARGEST_MAP = 24  # rows or columns
MOST_OUTCOMES = 20
WHOLE_TABLE = 12  # states; of a larger table, only the rows that are needed are printed

TASK = (
    "Work out the target and the new value in each row, in order. Each new value replaces the old "
    "one, so later rows must use it. Keep at least four digits. Updates that change nothing are "
    "left out, so a row may not start where the row before it ended."
)


class Pages(NamedTuple):
    sheet: list[str]
    key: list[str]


def worksheet(run: Run, count: int, seed: int) -> Job[Pages]:
    """Ask for `count` updates, starting from the values that the run has now."""
    paper = on_paper(run, seed)
    world, settings, tables = paper.world, paper.settings, paper.snapshot().tables
    asked, words = (yield from exercises(paper, count)), Words(world)
    sheet, key = _begun(world, settings)
    states = updates.states_needed(asked)
    if not world.layout and (world.outcomes["probability"] > 0).sum() <= MOST_OUTCOMES:
        sheet.append(_the_outcomes(world))
    if run.prelude and settings.init == "boundaries":
        sheet += [heading("Boundaries"), *boundaries.the_model(run.prelude, states, answered=False)]
        key += [heading("Boundaries"), *boundaries.the_model(run.prelude, states, answered=True)]
        key.append(boundaries.the_working(run.prelude, words))
    elif len(world.acting_states) <= WHOLE_TABLE:
        states = world.acting_states.tolist()
    if asked:
        sheet += [heading("The rule"), *updates.the_rule(asked, settings, words)]
        sheet += [heading("The table before"), *updates.the_table(states, tables, words)]
        sheet += [heading("Updates"), paragraph(TASK)]
        sheet.append(updates.the_updates(asked, words, answered=False))
        key += [heading("Updates"), updates.the_updates(asked, words, answered=True)]
        key += [paragraph("The working shows fewer digits."), *updates.the_working(asked, words)]
    version = paragraph(f"This is version {seed} of the sheet. Each version has its own key.")
    return Pages([*sheet, version], [*key, version])


def planning_worksheet(planning: Planning, count: int, after: int) -> Job[Pages]:
    """Ask for `count` backups, starting once `after` sweeps have finished."""
    first = 1 + (yield from planning.episode_end(after))
    if first > planning.end:
        sweeps = counted(planning.plan_at(planning.end).sweep.number, "sweep")
        raise InputError(f"--after {after}: planning is done after {sweeps}. Give fewer")
    asked, words = backups.backups(planning.plan_at(first).sweep, count), Words(planning.world)
    sheet, key = _begun(planning.world, planning.settings)
    return Pages(sheet + backups.the_sheet(asked, words), key + backups.the_key(asked, words))


def _begun(world: World, settings: Settings) -> Pages:
    title = f"{settings.algorithm.label} in {world.name}"
    sheet = [heading(title, 1), paragraph("Name:"), *_the_world(world)]
    return Pages(sheet, [heading(f"Key: {title}", 1)])


def _the_world(world: World) -> list[str]:
    blocks: list[str] = [heading("The world")]
    if world.summary:
        blocks.append(paragraph(f"{world.summary.rstrip('.')}."))
    if world.costs:
        blocks.append(paragraph("Its numbers are costs, so lower is better."))
    layout = world.layout
    if layout and len(layout.plane_names) == 1:
        rows, columns = layout.shape
        about = f"A state is a cell, written (row,column), in a grid of {rows} × {columns}."
        if max(rows, columns) <= LARGEST_MAP:
            symbols = [each for each in KIND_OF if each != FLOOR and each in "".join(layout.rows)]
            about += f" Cells: {', '.join(f'{each} {KIND_OF[each]}' for each in symbols)}."
            blocks.append(grid_map(layout.rows))
        if layout.wind:
            about += f" The upward wind in each column is {' '.join(map(str, layout.wind))}."
        blocks.append(paragraph(about))
    else:
        blocks.append(paragraph(f"It has {world.state_count:,} states."))
    return blocks


def _the_outcomes(world: World) -> str:
    words, rows = Words(world), []
    for state, action, index in np.argwhere(world.outcomes["probability"] > 0).tolist():
        outcome = world.outcomes[state, action, index]
        ahead = world.state_name(outcome["next_state"])
        noise = f" ± {number(outcome['noise'])}" if outcome["noise"] else ""
        rows.append(
            [
                world.state_name(state),
                words.action(action),
                updates.as_end(ahead) if outcome["terminated"] else ahead,
                number(outcome["probability"]),
                words.value(outcome["reward"]) + noise,
            ]
        )
    payoff = "cost" if world.costs else "reward"
    return table(["state", "action", "leads to", "chance", payoff], rows)
