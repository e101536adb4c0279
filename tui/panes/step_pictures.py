"""A step's choice, its outcome and its update as pictures, to stand beside the working."""

import math
from collections.abc import Sequence
from heapq import nlargest
from itertools import accumulate, pairwise

import numpy as np

from qtui.engine.learning.exploration import Choosing
from qtui.engine.runs.events import Decision, Step
from qtui.engine.worlds.moves import MOVES
from qtui.engine.worlds.world import SLIPS
from qtui.tui import palette
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import Paint
from qtui.tui.drawing.sheet import Sheet
from qtui.tui.drawing.tile import ARROWS
from qtui.tui.explain.choice import drawn
from qtui.tui.explain.equations import Equations
from qtui.tui.numbers import number, percent
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, first_fitting, fitted, spelled_width

MOST_SCORES = 4

Share = tuple[float, Paint, Sequence[str]]  # of a bar: the first name that fits is written on it


def step_pictures(view: RunView, step: Step, width: int, height: int) -> list[Line]:
    """Each keeps its place from step to step. The outcome goes first if there is no room."""
    world, display, is_known = view.world, view.options.display, view.snapshot.knows_world
    by_score = view.snapshot.settings.exploration.choosing is Choosing.BY_SCORE
    actions, outcomes = world.outcomes.shape[1:]
    choice_rows = (min(MOST_SCORES, actions) if by_score else 2) * (is_known and actions > 1)
    has_outcomes = is_known and outcomes > 1 and choice_rows + 5 <= height
    slots = {
        _draw_choice: choice_rows * (choice_rows + 3 <= height),
        _draw_outcome: 2 * has_outcomes,
        _draw_update: 3 * (height >= 3),
    }
    gap = int(sum(rows + 1 for rows in slots.values() if rows) - 1 <= height)
    lines: list[Line] = []
    for draw, rows in slots.items():
        if rows:
            draw(sheet := Sheet(width, rows + gap, display), view, step)
            lines += sheet.lines()
    return lines[: len(lines) - gap]


def _draw_choice(sheet: Sheet, view: RunView, step: Step) -> None:
    """Under a rule that commits, the choice that this step made is that of a′."""
    is_next = view.shown.shows("pick a′")
    name, decision = ("a′", step.next_decision) if is_next else ("a", step.decision)
    if not decision or len(offered := view.world.offered(decision.state)) < 2:
        return
    words, choosing = view.words, (exploration := view.snapshot.settings.exploration).choosing
    paint = paints.UPDATED if decision.action in decision.greedy_actions else paints.EXPLORED
    shares: list[Share] = []
    if choosing is Choosing.BY_SCORE:
        _draw_scores(sheet, view, decision, name, paint)
        return
    if choosing is Choosing.BY_COIN:
        epsilon, greedy = decision.level, words.actions(decision.greedy_actions)
        lit = (paints.EXPLORED, paints.CALM) if decision.explored else (paints.CALM, paints.UPDATED)
        shares.append((epsilon, lit[0], (f"explore: ε {number(epsilon)}", "explore", "ε")))
        shares.append((1 - epsilon, lit[1], (f"greedy: {greedy}", "greedy")))
    for action in offered if choosing is Choosing.BY_PROBABILITY else ():
        chance, word = float(decision.scores[action]), words.action(action)
        names = f"{word} {percent(chance)}", word, word[:1]
        shares.append((chance, paint if action == decision.action else paints.CALM, names))
    note = f"random {drawn(decision, exploration)}: {name} = {words.action(decision.action)}"
    _draw_bar(sheet, shares, decision.draw, note)


def _draw_scores(sheet: Sheet, view: RunView, decision: Decision, name: str, paint: Paint) -> None:
    """A row for each of the best scores, whose bar is longer the better it is."""
    chosen, offered = decision.action, view.world.offered(decision.state)
    actions = sorted(nlargest(MOST_SCORES, offered, lambda a: (a == chosen, decision.scores[a])))
    scores = [float(decision.scores[action]) for action in actions]
    finite = [score for score in scores if math.isfinite(score)] or [0.0]
    for row, (action, score) in enumerate(zip(actions, scores, strict=True)):
        share = np.interp(score, (min(finite), max(finite)), (0.1, 0.9)) if score < math.inf else 1
        length = max(1, round((sheet.width - 24) * float(np.nan_to_num(share))))
        sheet.write(0, row, fitted(view.words.action(action), 9), palette.FAINT)
        sheet.write(10, row, "■" * length, paint if action == chosen else paints.WALL)
        sheet.write(11 + length, row, view.words.score(score) + f" ◀ {name}" * (action == chosen))


def _draw_outcome(sheet: Sheet, view: RunView, step: Step) -> None:
    outcomes = view.world.outcomes[step.state, step.action]
    outcomes = outcomes[outcomes["probability"] > 0]
    alike = [(o["next_state"], SLIPS[o["slip"]]) == (step.next_state, step.slip) for o in outcomes]
    if len(outcomes) < 2 or not any(alike) or not view.shown.shows("observe"):
        return
    met = int(np.argmin(np.where(alike, abs(outcomes["reward"] - step.reward), np.inf)))
    shares: list[Share] = []
    for index, (chance, reward, _, state, _, slip) in enumerate(outcomes.tolist()):
        word = "no slip" if outcomes["slip"].any() else f"to {view.world.state_name(state)}"
        word = f"slip {ARROWS[MOVES.get(SLIPS[slip], (0, 0))]}" if slip else word
        word = view.words.payoff(reward).text if all(alike) else word  # only the rewards differ
        paint = paints.CALM if not slip else paints.MISHAP if index == met else paints.CLIFF
        names = f"{word}: {percent(chance)}", word, word[-1] if slip else percent(chance)
        shares.append((chance, paint, names))
    middle = float(outcomes["probability"][:met].sum()) + shares[met][0] / 2
    _draw_bar(sheet, shares, middle, "this time")


def _draw_bar(sheet: Sheet, shares: Sequence[Share], at: float, note: str) -> None:
    """Shares from 0 to 1, and under them a pointer to the place `at`."""
    bounds = [0.0, *accumulate(size for size, _, _ in shares)]
    edges = [round(bound * sheet.width) for bound in bounds]
    spans = [(left + (0 < left < right - 1), right) for left, right in pairwise(edges)]  # less gaps
    own = max(index for index, bound in enumerate(bounds[:-1]) if bound <= at)
    first = min(spans[own][0], sheet.width - 1)  # what happened is seen, however unlikely it was
    spans[own] = first, max(first + 1, spans[own][1])
    for index in (*range(len(shares)), own):
        (left, right), (_, paint, names) = spans[index], shares[index]
        sheet.write(left, 0, (" " if sheet.display.colours else "·") * (right - left), on=paint)
        sheet.centre((left + right) // 2, 0, first_fitting(names, right - left))
    x = min(max(int(at * sheet.width), first), spans[own][1] - 1)
    note = first_fitting([note, note.partition(":")[0]], max(x - 1, sheet.width - x - 2))
    if x + spelled_width(note) + 2 <= sheet.width:
        sheet.write(x, 1, f"┗ {note}", palette.STRONG)
    else:
        sheet.write(x - spelled_width(note) - 1, 1, f"{note} ┛", palette.STRONG)


def _draw_update(sheet: Sheet, view: RunView, step: Step) -> None:
    """The way from the old value towards the target, on a line whose values grow to the right."""
    if not (update := view.shown.update) or not view.shown.shows("update"):
        return
    share, middle = update.alpha * update.trace, sheet.width // 2
    by_alpha = update.q_before + share * update.td_error
    if not math.isclose(by_alpha, update.q_after, rel_tol=1e-4, abs_tol=1e-9):
        return  # the picture would make a user's wrong update look right
    sums = Equations(update, view.world)
    aim = sums.before + sums.td_error if sums.by_trace else sums.target
    old, new, target = number(sums.before, sums.decimals), sums.result, number(aim, sums.decimals)
    sheet.write(0, 1, "─" * sheet.width, palette.FAINT)
    if old == target or not math.isfinite(aim - sums.before):
        sheet.centre(middle, 0, "on target: no change" * (old == target))
        sheet.write(middle, 1, "●", palette.UPDATED)
        sheet.centre(middle, 2, new, palette.UPDATED)
        return
    way = 1 if aim > sums.before else -1
    start, end = (5, sheet.width - 6)[::way]
    here = start + round((end - start) * min(max(share, 0.0), 1.0))
    sheet.write(min(here, end), 1, "┅" * abs(end - here), palette.FAINT)
    sheet.write(min(start, here), 1, "━" * abs(here - start), palette.BLUE)
    sheet.write(here - way, 1, "▶" if way > 0 else "◀", palette.UPDATED)
    note = f"α{' × trace' * sums.by_trace} = {number(share)} of the way"
    sheet.centre(middle, 0, note * (spelled_width(note) < sheet.width - 20))
    goal = "+ TD error" if sums.by_trace else "target"
    ends = (start, "old", "○", old, palette.BLUE), (end, goal, "◆", target, palette.STRONG)
    for x, name, sign, text, style in ends:
        sheet.centre(x, 0, name, palette.FAINT)
        sheet.write(x, 1, sign, style)
        sheet.centre(x, 2, text, style)
    sheet.write(here, 1, "●", palette.UPDATED)
    clear = (len(new) + max(len(old), len(target))) // 2 + 2
    sheet.centre(min(max(here, 5 + clear), sheet.width - 6 - clear), 2, new, palette.UPDATED)
