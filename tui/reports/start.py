"""What learning starts from, in full: the probes, the boundaries and the starting values."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.runs.run import Run
from qtui.engine.speedup.events import PreludeEvent, Probe
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import STRANDED
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.explain.prelude import explain_prelude
from qtui.tui.explain.stage import Words, laid_out
from qtui.tui.numbers import number
from qtui.tui.text import Line, Span, columns

NOT_OFFERED = "·"

Rows = list[list[str]]  # the first is the header


def phase_lines(run: Run, phase: str, width: int) -> Iterator[Line]:
    """The "probes", "boundaries" or "values" as the app shows them, and then as a table."""
    world, prelude, words = run.world, run.prelude, Words(run.world)
    if prelude:
        for event in _events(prelude, phase):
            yield []
            if isinstance(event, Probe):
                yield [Span(f"probe {event.number:,}", palette.FAINT)]
            stages = explain_prelude(event, prelude, words, run.settings)
            yield from laid_out(stages, width)

    live = np.flatnonzero(world.live).tolist()
    if not prelude or phase == "values":
        q = run.history.state_at(0)["q"][0]
        title, rows = "the starting values", value_rows(world, q, world.acting_states.tolist())
    elif phase == "boundaries":
        numbers = ([world.state_name(state), boundary_name(prelude, state)] for state in live)
        title, rows = "the boundaries", [["state", "boundary"], *numbers]
    elif run.settings.init == "boundaries":
        title, rows = "the naive model: Next(s,a)", model_rows(prelude, live)
    else:
        return
    yield from ([], [Span(title, palette.STRONG)])
    yield from columns(rows, "<" + ">" * (len(rows[0]) - 1))


def _events(prelude: Prelude, phase: str) -> Iterable[PreludeEvent | None]:
    if phase == "probes":
        return map(prelude.walked, range(1, prelude.probes.count + 1))
    views = map(prelude.after, range(prelude.probes.count + 1, prelude.ticks + 1))
    return (view.event for view in views if (view.phase == "boundaries") == (phase == "boundaries"))


def model_rows(prelude: Prelude, states: Sequence[int]) -> Rows:
    """Where the one probe of each action led."""
    world, picks = prelude.probes.world, prelude.probes.latest(prelude.probes.count)

    def led_to(state: int, action: int) -> str:
        outcome = world.outcomes[state, action, picks[state, action]]
        ahead = int(outcome["next_state"])
        ending = " (goal)" if world.goals[ahead] else " (end)"
        return world.state_name(ahead) + (ending if outcome["terminated"] else "")

    return _rows(world, states, led_to)


def value_rows(
    world: World, q: Floats, states: Sequence[int], written: Callable[[float], str] = number
) -> Rows:
    return _rows(world, states, lambda state, action: written(world.convert(q[state, action])))


def boundary_name(prelude: Prelude, state: int) -> str:
    return "stranded" if (boundary := prelude.boundaries[state]) == STRANDED else str(boundary)


def _rows(world: World, states: Sequence[int], cell: Callable[[int, int], str]) -> Rows:
    actions = np.flatnonzero(world.available[list(states)].any(axis=0)).tolist()
    return [["state", *(world.action_names[action] for action in actions)]] + [
        [world.state_name(state)]
        + [cell(state, a) if world.available[state, a] else NOT_OFFERED for a in actions]
        for state in states
    ]
