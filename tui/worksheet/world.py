"""How every sheet begins: its title and its world."""

from qtui.engine.arrays import Floats
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.sweeps import distinct_outcomes
from qtui.engine.worlds.layout import FLOOR, KIND_OF
from qtui.engine.worlds.world import Outcome, World
from qtui.tui.explain.stage import Words
from qtui.tui.worksheet.document import Page, Pages, ended, exact

LARGEST_MAP = 24  # rows or columns


def begun(world: World, settings: Settings) -> Pages:
    title, layout = f"{settings.algorithm.label} in {world.name}", world.layout
    (sheet := Page(title)).say("Name:")
    sheet.heading("The world")
    if world.summary:
        sheet.say(f"{world.summary.rstrip('.')}.")
    if world.costs:
        sheet.say("Its numbers are costs, so lower is better.")
    about = f"It has {world.state_count:,} states."
    if layout and len(layout.plane_names) == 1:
        rows, columns = layout.shape
        about = f"A state is a cell, written (row,column), in a grid of {rows} × {columns}."
        if max(rows, columns) <= LARGEST_MAP:
            symbols = [each for each in KIND_OF if each != FLOOR and each in "".join(layout.rows)]
            about += f" Cells: {', '.join(f'{each} {KIND_OF[each]}' for each in symbols)}."
            sheet.map(layout.rows)
        if layout.wind:
            about += f" The upward wind in each column is {' '.join(map(str, layout.wind))}."
    sheet.say(about)
    return Pages(sheet, Page(f"Key: {title}"))


def give_moves(sheet: Page, pairs: list[list[int]], words: Words, policy: Floats | None) -> None:
    """The outcomes of some states and actions."""
    rows = []
    for state, action in pairs:
        outcomes = (_outcome(each, words) for each in distinct_outcomes(words.world, state, action))
        share = [] if policy is None else [exact(policy[state, action])]
        rows.append([words.state(state).text, words.action(action), *share, "; ".join(outcomes)])
    sheet.table(["s", "a", *["π"] * (policy is not None), "outcomes: probability → s′"], rows)


def _outcome(outcome: Outcome, words: Words) -> str:
    name = words.world.state_name(outcome.next_state)
    onward = ended(name) if outcome.terminated else name
    reward = exact(words.world.convert(outcome.reward))
    noise = f" ± {exact(outcome.noise)}" if outcome.noise else ""
    return f"p = {exact(outcome.probability)} → {onward}, {words.r} = {reward}{noise}"
