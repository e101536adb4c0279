"""The exercise on boundaries: number the states from a printed naive model."""

from collections.abc import Collection

import numpy as np

from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import STRANDED
from qtui.tui.explain.stage import Stage, Words, working
from qtui.tui.reports.start import boundary_name, model_rows
from qtui.tui.worksheet.document import Answer, Pages

MOST_STATES = 30


def ask_boundaries(pages: Pages, prelude: Prelude, given: Collection[int], words: Words) -> None:
    """The numbers of the `given` states are filled in, since their starting values show them."""
    # The states nearest to a goal are asked for, as their numbers depend on none that is left out.
    live = np.flatnonzero(prelude.probes.world.live)
    numbers = np.where(prelude.boundaries[live] == STRANDED, np.inf, prelude.boundaries[live])
    states = sorted(live[np.argsort(numbers, kind="stable")[:MOST_STATES]].tolist())
    header, *rows = model_rows(prelude, states)
    for row, state in zip(rows, states, strict=True):
        name = boundary_name(prelude, state)
        row.append(name if state in given else Answer(name))
    task = (
        "Each action was tried once in each state. The table shows where it led, even if it "
        "slipped: this is the naive model. A state is in boundary 1 if one of its actions is "
        "marked (goal). Any other state is in boundary k + 1, where k is the lowest boundary that "
        "its actions lead to. An action marked (end) leads to no boundary. Write each state's "
        "number, or 'stranded' if it has none."
    )
    if any(state in given for state in states):
        task += " Some are filled in for you."
    if len(states) < len(live):
        task += " Only some states are listed. The others are no nearer to a goal than these."
    pages.ask("Boundaries", task, [*header, "boundary"], rows)
    pages.key.working(_the_working(prelude, states, words))


def _the_working(prelude: Prelude, states: list[int], words: Words) -> list[Stage]:
    """For each state, an action that puts it in its boundary."""
    numbers, probes = prelude.boundaries, prelude.probes
    reasons: dict[int, dict[int, str]] = {}
    for index in np.flatnonzero(np.isin(probes.states, states)).tolist():
        probe = prelude.describe(index)
        if not prelude.fallbacks[probe.state, probe.action]:  # so it led one boundary nearer
            move = f"{words.pair(probe.state, probe.action)} → {words.state(probe.next_state).text}"
            reasons.setdefault(int(numbers[probe.state]), {}).setdefault(probe.state, move)
    lines = {f"boundary {k}": "; ".join(reasons[k].values()) for k in sorted(reasons)}
    if stranded := [words.state(s).text for s in states if numbers[s] == STRANDED]:
        lines["stranded"] = f"no chain of probes leads to a goal from {', '.join(stranded)}"
    return [Stage(label, [working(text)]) for label, text in lines.items()]
