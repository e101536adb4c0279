"""A worksheet that can be solved with no computer, and its key."""

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.planning import Planning
from qtui.engine.runs.run import Run
from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.engine.worlds.world import World
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted
from qtui.tui.worksheet.backups import ask_backups, backups, the_moves
from qtui.tui.worksheet.boundaries import ask_boundaries
from qtui.tui.worksheet.document import Pages, grid_map, heading, paragraph
from qtui.tui.worksheet.updates import ask_updates, exercises, on_paper, the_table

LARGEST_MAP = 24  # rows or columns
MOST_OUTCOMES = 20
WHOLE_TABLE = 12  # states; of a larger table, only the rows that are needed are printed


def worksheet(run: Run, count: int, seed: int) -> Job[Pages]:
    """Ask for `count` updates, starting from the values that the run has now."""
    paper = on_paper(run, seed)
    world, settings, tables = paper.world, paper.settings, paper.snapshot().tables
    asked, words = (yield from exercises(paper, count)), Words(world)
    pages = _begun(world, settings)
    needed = {state for each in asked for state in (each.update.state, each.update.next_state)}
    states = sorted(state for state in needed if state >= 0)
    if not world.layout and (world.outcomes["probability"] > 0).sum() <= MOST_OUTCOMES:
        pages.sheet.append(the_moves(np.argwhere(world.available).tolist(), words))
    if run.prelude and settings.init == "boundaries":
        ask_boundaries(pages, run.prelude, states, words)
    elif len(world.acting_states) <= WHOLE_TABLE:
        states = world.acting_states.tolist()
    if asked:
        ask_updates(pages, asked, the_table(states, tables, words), words)
    version = paragraph(f"This is version {seed} of the sheet. Each version has its own key.")
    for page in pages:
        page.append(version)
    return pages


def planning_worksheet(planning: Planning, count: int, after: int) -> Job[Pages]:
    """Ask for `count` backups, starting once `after` sweeps have finished."""
    first = 1 + (yield from planning.episode_end(after))
    if first > planning.end:
        sweeps = counted(planning.plan_at(planning.end).sweep.number, "sweep")
        raise InputError(f"--after {after}: planning is done after {sweeps}. Give fewer")
    pages = _begun(planning.world, planning.settings)
    ask_backups(pages, backups(planning.plan_at(first).sweep, count), Words(planning.world))
    return pages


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
