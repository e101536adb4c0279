"""A worksheet that can be solved with no computer, and its key."""

from typing import NamedTuple

import numpy as np

from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.engine.worlds.world import World
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import number
from qtui.tui.worksheet import boundaries, updates
from qtui.tui.worksheet.document import Block, Heading, Map, Paragraph, Table
from qtui.tui.worksheet.exercises import exercises, on_paper

LARGEST_MAP = 24  # rows or columns
MOST_OUTCOMES = 20

TASK = (
    "Work out the target and the new value in each row, in order. Each new value replaces the old "
    "one, so later rows must use it. Keep at least four digits. Updates that change nothing are "
    "left out, so a row may not start where the row before it ended."
)


class Pages(NamedTuple):
    sheet: list[Block]
    key: list[Block]


def worksheet(run: Run, count: int, seed: int) -> Job[Pages]:
    """Ask for `count` updates, starting from the values that the run has now."""
    paper = on_paper(run, seed)
    world, settings, tables = paper.world, paper.settings, paper.snapshot().tables
    asked, words = (yield from exercises(paper, count)), Words(world)

    title = f"{settings.rule.label} in {world.name}, sheet {seed}"
    sheet: list[Block] = [Heading(title, 1), Paragraph("Name:"), *_the_world(world)]
    key: list[Block] = [Heading(f"Key: {title}", 1)]
    if run.prelude and settings.init == "boundaries":
        sheet += [Heading("Boundaries"), *boundaries.the_model(run.prelude, answered=False)]
        key += [Heading("Boundaries"), *boundaries.the_model(run.prelude, answered=True)]
        key.append(boundaries.the_working(run.prelude, words))
    if asked:
        sheet += [Heading("The rule"), *updates.the_rule(asked, settings, words)]
        sheet += [Heading("The table before"), *updates.the_table(asked, tables, words)]
        sheet += [Heading("Updates"), Paragraph(TASK)]
        sheet.append(updates.the_updates(asked, words, answered=False))
        key += [Heading("Updates"), updates.the_updates(asked, words, answered=True)]
        key += [Paragraph("The working shows fewer digits."), *updates.the_working(asked, words)]
    return Pages(sheet, key)


def _the_world(world: World) -> list[Block]:
    blocks: list[Block] = [Heading("The world")]
    if world.summary:
        blocks.append(Paragraph(f"{world.summary.rstrip('.')}."))
    if world.costs:
        blocks.append(Paragraph("Its numbers are costs, so lower is better."))
    layout = world.layout
    if layout and len(layout.plane_names) == 1:
        rows, columns = layout.shape
        about = f"A state is a cell, written (row,column), in a grid of {rows} × {columns}."
        if max(rows, columns) <= LARGEST_MAP:
            symbols = [each for each in KIND_OF if each != FLOOR and each in "".join(layout.rows)]
            about += f" Cells: {', '.join(f'{each} {KIND_OF[each]}' for each in symbols)}."
            blocks.append(Map(layout.rows))
        if layout.wind:
            about += f" The upward wind in each column is {' '.join(map(str, layout.wind))}."
        blocks.append(Paragraph(about))
    elif (world.outcomes["probability"] > 0).sum() <= MOST_OUTCOMES:
        blocks.append(_the_outcomes(world))
    else:
        blocks.append(Paragraph(f"It has {world.state_count:,} states."))
    return blocks


def _the_outcomes(world: World) -> Table:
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
    return Table(["state", "action", "leads to", "chance", payoff], rows)
