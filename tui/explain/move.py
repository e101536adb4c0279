"""What the world did with an action: where it led, what went wrong, and how it ended."""

from qtui.engine.runs.events import Step
from qtui.engine.speedup.events import Probe
from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE, WALL, Layout
from qtui.engine.worlds.moves import MOVES
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import counted
from qtui.tui.text import Line, Span, joined, line

FELL = "fell off the cliff"


def moved(move: Step | Probe, words: Words) -> Line:
    ends = words.state(move.state, palette.UPDATED), words.state(move.next_state, palette.BOOTSTRAP)
    wrong = (Span(mishap, palette.ALERT) for mishap in mishaps(move, words.world))
    return joined(", ", [joined(" → ", ends), *wrong, words.payoff(move.reward)])


def mishaps(move: Step | Probe, world: World) -> list[str]:
    """Why a move on a grid did not end in the cell that it aimed at. First words stand alone."""
    slipped = [f"slipped {move.slip}"] if move.slip else []
    way = MOVES.get(move.slip, (0, 0)) if move.slip else world.moves[move.action]
    if not (layout := world.layout) or way is None:
        return slipped
    aimed, column = layout.neighbour(move.state, *way), layout.place(move.state)[1]
    if any(winds[column] for winds in (layout.wind, layout.gusts) if winds):
        return slipped + _in_the_wind(move, aimed, layout, world.convert(move.reward))
    if layout.symbol(aimed) == CLIFF and not move.terminated:
        return [*slipped, FELL]
    is_blocked = move.next_state == move.state and way != (0, 0) and not move.terminated
    return slipped + ["blocked"] * is_blocked


def _in_the_wind(move: Step | Probe, aimed: int, layout: Layout, paid: float) -> list[str]:
    row, column, _ = layout.place(move.state if layout.symbol(aimed) == WALL else aimed)
    if paid == layout.cliff_reward and any(cells[column] == CLIFF for cells in layout.rows):
        return [FELL]
    if rise := row - layout.place(move.next_state)[0]:
        return [f"blown {counted(abs(rise), 'cell')} {'up' if rise > 0 else 'down'}"]
    return []


def ending(step: Step, words: Words) -> Line:
    """How the episode ended, if it did. Only a goal is good news."""
    layout = words.world.layout
    if not step.terminated:
        return line("the episode is cut off at its step limit") if step.truncated else []
    if not layout or (end := layout.symbol(step.next_state)) not in (GOAL, HOLE):
        return [Span("the episode ends", palette.STRONG)]
    how = "reached the goal" if end == GOAL else "fell into a hole"
    style = palette.GOOD if end == GOAL else palette.ALERT
    return [Span(f"{'took the exit' if layout.exits else how}: the episode ends", style)]
