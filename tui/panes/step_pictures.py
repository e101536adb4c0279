"""A step's choice, its outcome and its update as pictures, to stand beside the working."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from qtui.engine.learning.exploration import Choosing
from qtui.engine.runs.events import Decision, Step, Update
from qtui.engine.worlds.moves import MOVES
from qtui.engine.worlds.world import SLIPS
from qtui.tui.drawing import paints
from qtui.tui.drawing.gauges import Point, Score, Share, chance_bar, number_line, score_bars
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tile_text import ARROWS
from qtui.tui.explain.equations import Equations
from qtui.tui.numbers import number, percent
from qtui.tui.session.view import RunView
from qtui.tui.text import Line

MOST_SCORES = 4
BAR_ROWS, LINE_ROWS = 2, 3

# How many rows a picture takes, and what draws it from a row down: nothing, while it is hidden.
Slot = tuple[int, Callable[[Sheet, int], None] | None]


def step_pictures(view: RunView, step: Step, width: int, height: int) -> list[Line]:
    """Each keeps its place from step to step. The outcome goes first if there is no room."""
    shown = view.shown
    choice, outcome = _choice(view, step), _outcome(view, step)
    update: Slot = LINE_ROWS, None
    if shown.update and shown.shows("update") and _goes_by_alpha(shown.update):
        update = LINE_ROWS, partial(_draw_update, view, shown.update)
    choices: list[list[Slot]] = [[choice, outcome, update], [choice, update], [update], []]
    slots = next(each for each in choices if sum(rows for rows, _ in each) <= height)
    slots = [slot for slot in slots if slot[0]]
    gap = int(sum(rows + 1 for rows, _ in slots) - 1 <= height)
    sheet, row = Sheet(width, height, view.options.display), 0
    for rows, draw in slots:
        if draw:
            draw(sheet, row)
        row += rows + gap
    return sheet.lines()[: max(0, row - gap)]


def _choice(view: RunView, step: Step) -> Slot:
    """Under a rule that commits, the choice that this step made is that of a′."""
    choosing, actions = view.snapshot.settings.exploration.choosing, view.world.shape[1]
    rows = min(MOST_SCORES, actions) if choosing is Choosing.BY_SCORE else BAR_ROWS
    decision = step.next_decision if view.shown.shows("pick a′") else step.decision
    if actions < 2 or not view.snapshot.knows_world:
        return 0, None
    if not decision or len(view.world.offered(decision.state)) < 2:
        return rows, None
    draw = {Choosing.BY_COIN: _draw_coin, Choosing.BY_PROBABILITY: _draw_chances}
    name = "a′" if decision is step.next_decision else "a"
    return rows, partial(draw.get(choosing, _draw_scores), view, decision, name)


def _draw_coin(view: RunView, decision: Decision, name: str, sheet: Sheet, row: int) -> None:
    epsilon, greedy = decision.level, view.words.actions(decision.greedy_actions)
    explore = Share(epsilon, paints.EXPLORED, (f"explore: ε {number(epsilon)}", "explore", "ε"))
    exploit = Share(1 - epsilon, paints.CALM, (f"greedy: {greedy}", "greedy"))
    chance_bar(sheet, row, [explore, exploit], decision.draw, _drawn(view, decision, name))


def _draw_chances(view: RunView, decision: Decision, name: str, sheet: Sheet, row: int) -> None:
    shares = []
    for action in view.world.offered(decision.state):
        chance, word = float(decision.scores[action]), view.words.action(action)
        paint = _paint(decision, action) if action == decision.action else paints.CALM
        shares.append(Share(chance, paint, (f"{word} {percent(chance)}", word, word[:1])))
    chance_bar(sheet, row, shares, decision.draw, _drawn(view, decision, name))


def _drawn(view: RunView, decision: Decision, name: str) -> str:
    draw = math.floor(decision.draw * 100) / 100
    return f"drew {draw:.2f}: {name} = {view.words.action(decision.action)}"


def _draw_scores(view: RunView, decision: Decision, name: str, sheet: Sheet, row: int) -> None:
    def merit(action: int) -> tuple[bool, float]:
        return action == decision.action, decision.scores[action]

    scores = []
    for action in sorted(sorted(view.world.offered(decision.state), key=merit)[-MOST_SCORES:]):
        score, is_chosen = float(decision.scores[action]), action == decision.action
        text = "untried" if score == math.inf else view.words.value(score)
        paint = _paint(decision, action) if is_chosen else paints.WALL
        scores.append(
            Score(view.words.action(action), score, text + f" ◀ {name}" * is_chosen, paint)
        )
    score_bars(sheet, row, scores)


def _paint(decision: Decision, action: int) -> Paint:
    return paints.UPDATED if action in decision.greedy_actions else paints.EXPLORED


def _outcome(view: RunView, step: Step) -> Slot:
    """Only worlds in which an action can have several outcomes have room kept for this."""
    world = view.world
    if world.outcomes.shape[2] < 2 or not view.snapshot.knows_world:
        return 0, None
    outcomes = world.outcomes[step.state, step.action]
    outcomes = outcomes[outcomes["probability"] > 0]
    alike = [(o["next_state"], SLIPS[o["slip"]]) == (step.next_state, step.slip) for o in outcomes]
    if len(outcomes) < 2 or not any(alike) or not view.shown.shows("observe"):
        return BAR_ROWS, None
    met = int(np.argmin(np.where(alike, abs(outcomes["reward"] - step.reward), np.inf)))
    shares, rewards_differ = [], all(alike)
    for index, (chance, reward, _, state, _, slip) in enumerate(outcomes.tolist()):
        word = (
            f"slip {ARROWS[MOVES.get(SLIPS[slip], (0, 0))]}"
            if slip
            else f"to {world.state_name(state)}"
        )
        word = "as meant" if outcomes["slip"].any() and not slip else word
        word = view.words.payoff(reward).text if rewards_differ else word
        paint = paints.CALM if not slip else paints.MISHAP if index == met else paints.CLIFF
        names = f"{word}: {percent(chance)}", word, word[-1] if slip else percent(chance)
        shares.append(Share(chance, paint, names))
    middle = float(outcomes["probability"][:met].sum()) + shares[met].size / 2
    return BAR_ROWS, lambda sheet, row: chance_bar(sheet, row, shares, middle, "this time")


def _goes_by_alpha(update: Update) -> bool:
    """An update in a user's log may not, and the picture would then make it look right."""
    change = update.alpha * update.trace * update.td_error
    return math.isclose(update.q_before + change, update.q_after, rel_tol=1e-4, abs_tol=1e-9)


def _draw_update(view: RunView, update: Update, sheet: Sheet, row: int) -> None:
    sums = Equations(update, view.world)
    aim = sums.before + sums.td_error if sums.by_trace else sums.target
    old, new, target = (Point(v, number(v, sums.decimals)) for v in (sums.before, sums.after, aim))
    share = f"α × trace = {number(update.alpha * update.trace)}" if sums.by_trace else ""
    note = f"{share or f'α = {number(update.alpha)}'} of the way"
    number_line(sheet, row, old, new, target, note, "+ TD error" if sums.by_trace else "target")
