"""A run in one file. docs/saved-runs.md has the format, which every later release must read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.learner import State
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import options_of
from qtui.engine.outputs import SAVED_RUN
from qtui.engine.runs.archive import Archive, opened, require, write_archive
from qtui.engine.runs.checkpoints import size_of, thinned
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved_changes import (
    Position,
    Stored,
    StoredUndo,
    change_parts,
    check_changes,
    read_changes,
)
from qtui.engine.runs.saved_world import WorldFacts, add_what_cells_pay, read_world, world_parts

VERSION = 2
(SUFFIX,) = SAVED_RUN.suffixes
LEAD_IN = 256  # a checkpoint lies this far before the position, to explain the last steps from
SPREAD_BYTES, MOST_SPREAD = 32_000_000, 128


class _Version(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Contents(_Version):
    world: WorldFacts
    settings: dict[str, Any]
    position: Position
    furthest: Position
    checkpoints: Annotated[list[Position], msgspec.Meta(max_length=MOST_SPREAD + 2)]
    interventions: list[Stored]
    bookmarks: dict[str, Position]
    breakpoints: dict[str, bool]
    undo: list[StoredUndo] | None = None
    view: dict[str, Any] = {}


def save_run(run: Run, path: str | PathLike[str]) -> None:
    (facts, arrays), checkpoints = world_parts(run.world, "world"), _checkpoints_to_save(run)
    interventions, undo, edits = change_parts(run)
    contents = _Contents(
        VERSION,
        facts,
        {each.key: getattr(run.settings, name) for name, each in options_of(Settings).items()},
        run.position,
        run.furthest,
        list(checkpoints),
        interventions,
        run.bookmarks,
        run.breakpoints,
        undo,
        run.view,
    )
    arrays |= edits
    for name in checkpoints[0]:
        arrays[f"checkpoints/{name}"] = np.stack([state[name] for state in checkpoints.values()])
    if run.prelude:
        arrays["probed_q"] = run.prelude.q
    plain = msgspec.to_builtins(contents, enc_hook=lambda number: number.item())  # NumPy's own
    text = json.dumps(plain, ensure_ascii=False).encode(errors="replace")  # names need not be UTF-8
    write_archive(Path(path), msgspec.json.format(text), arrays)


def _checkpoints_to_save(run: Run) -> dict[int, State]:
    """An even spread, one at the position, and one that leads into it."""
    states = run.history.checkpoints.states
    most = max(1, min(MOST_SPREAD, SPREAD_BYTES // size_of(states[0])))
    visited = [step for step in run.landmarks if step <= run.furthest]
    spread = {step: states[step] for step in thinned(visited, run.furthest // most + 1)}
    near = {step: run.history.state_at(step) for step in _near(run.position)}
    return dict(sorted((spread | near).items()))


def _near(position: int) -> tuple[int, int]:
    return max(0, position - LEAD_IN), max(0, position)


def load_run(path: str | PathLike[str]) -> Run:
    with opened(Path(path)) as archive:
        if (version := msgspec.json.decode(archive.text, type=_Version).version) > VERSION:
            raise InputError(
                f"saved in format {version}, and this qtui reads {VERSION}. Upgrade qtui"
            )
        contents = msgspec.json.decode(archive.text, type=_Contents)
        if version == 1:
            add_what_cells_pay(contents.world)
        world = read_world(archive, contents.world, "world")
        with _blaming_the_file():
            settings = settings_for(world, contents.settings, strict=False)
            for condition in contents.breakpoints:
                parse_condition(condition, world)
        run = Run(world, settings, q=np.zeros(world.shape))
        made, run.dropped = read_changes(archive, contents.interventions, contents.undo)
        with _blaming_the_file():
            check_changes(run, made, contents.furthest)
        _read_checkpoints(archive, contents, run)
        run.history.rewrite(contents.furthest, made)
    run.bookmarks, run.breakpoints = contents.bookmarks, contents.breakpoints
    run.view = contents.view
    run.place(contents.position, contents.furthest)
    return run


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"damaged, or saved by a newer qtui: {error}") from None


def _read_checkpoints(archive: Archive, contents: _Contents, run: Run) -> None:
    history, learner, steps = run.history, run.learner, contents.checkpoints
    require(steps == sorted({0, *steps}) and steps[0] == 0, "checkpoints")
    require({*_near(contents.position)} <= {*steps} and steps[-1] <= contents.furthest, "position")
    stacks = {
        name: archive.fill(f"checkpoints/{name}", np.zeros((len(steps), *like.shape), like.dtype))
        for name, like in learner.arrays().items()
    }
    for index, step in enumerate(steps):
        state = {name: stack[index].copy() for name, stack in stacks.items()}
        learner.restore(state)
        require(learner.is_sound() and learner.steps == step, "checkpoints")
        history.checkpoints.adopt(step, state)

    # The phases before learning are worked out afresh, so they too may come out otherwise.
    if run.prelude:
        stored = archive.fill("probed_q", np.empty(run.world.shape))
        if not np.allclose(stored, run.prelude.q, equal_nan=True):
            history.drifted_at = 0
