"""A run in one file. docs/saved-runs.md has the format, which every later release must read."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from qtui.engine.errors import InputError, located
from qtui.engine.learning.learner import State
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import options_of
from qtui.engine.outputs import SAVED_RUN
from qtui.engine.runs.archive import (
    Archive,
    opened,
    read_packed,
    require,
    rewrite_archive,
    write_archive,
)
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
from qtui.engine.runs.sealed import SealedRun, files_of, with_files

VERSION = 2
(SUFFIX,) = SAVED_RUN.suffixes
LEAD_IN = 256  # a checkpoint lies this far before the position, to explain the last steps from
SPREAD_BYTES, MOST_SPREAD = 32_000_000, 128


class _Version(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Contents(_Version):
    world: WorldFacts
    settings: dict[str, str | int | float]
    position: Position
    furthest: Position
    checkpoints: Annotated[list[Position], msgspec.Meta(max_length=MOST_SPREAD + 2)]
    interventions: list[Stored]
    bookmarks: dict[str, Position]
    breakpoints: dict[str, bool]
    undo: list[StoredUndo] | None = None
    view: dict[str, Any] = {}
    files: dict[str, str] = {}  # the checksum of each Python file in `settings`


def save_run(run: Run, path: str | PathLike[str]) -> None:
    if isinstance(run, SealedRun):
        rewrite_archive(Path(path), run.saved, _text(_sealed_contents(run)))
        return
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
        {key: file.digest for key, file in files_of(run.settings).items()},
    )
    arrays |= edits
    for name in checkpoints[0]:
        arrays[f"checkpoints/{name}"] = np.stack([state[name] for state in checkpoints.values()])
    if run.prelude:
        arrays["probed_q"] = run.prelude.q
    write_archive(Path(path), _text(contents), arrays)


def _text(contents: _Contents) -> bytes:
    plain = msgspec.to_builtins(contents, enc_hook=_as_built_in)
    text = json.dumps(plain, ensure_ascii=False).encode(errors="replace")  # names need not be UTF-8
    return msgspec.json.format(text)


def _as_built_in(value: Any) -> object:
    """A file's name, or one of NumPy's numbers."""
    return str.__str__(value) if isinstance(value, str) else value.item()


def _sealed_contents(run: SealedRun) -> _Contents:
    """As they were saved, but for the little that can change."""
    with opened(run.saved) as archive:
        contents = msgspec.json.decode(archive.text, type=_Contents)
    return replace(contents, bookmarks=run.bookmarks, breakpoints=run.breakpoints, view=run.view)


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


def load_run(
    path: str | PathLike[str],
    *,
    algo: str | PathLike[str] | None = None,
    explore: str | PathLike[str] | None = None,
) -> Run:
    """A run that uses a Python file can go on only if `algo` or `explore` names that file."""
    packed, named = read_packed(Path(path)), {"algo": algo, "explore": explore}
    with located(str(path)):
        return _read(packed, {key: name for key, name in named.items() if name is not None})


def unsealed(run: SealedRun, named: Mapping[str, object]) -> Run:
    """The same run, once the user has named its files: {"algo": "my_rule.py"}."""
    fresh = _read(run.saved, named)
    fresh.bookmarks, fresh.breakpoints, fresh.view = run.bookmarks, run.breakpoints, run.view
    return fresh


def _read(packed: bytes, named: Mapping[str, object]) -> Run:
    with opened(packed) as archive:
        if (version := msgspec.json.decode(archive.text, type=_Version).version) > VERSION:
            raise InputError(
                f"saved in format {version}, and this qtui reads {VERSION}. Upgrade qtui"
            )
        contents = msgspec.json.decode(archive.text, type=_Contents)
        if version == 1:
            add_what_cells_pay(contents.world)
        world = read_world(archive, contents.world, "world")
        given = with_files(contents.settings, named)
        with nullcontext() if named else _blaming_the_file():
            settings = settings_for(world, given, strict=False)
            for condition in contents.breakpoints:
                parse_condition(condition, world)
        files = files_of(settings)
        is_sealed = any(not file.program for file in files.values())
        run = (SealedRun if is_sealed else Run)(world, settings, q=np.zeros(world.shape))
        if isinstance(run, SealedRun):
            run.saved = packed
        edited = [
            f for key, f in files.items() if f.program and f.digest != contents.files.get(key)
        ]
        run.cautions = [
            f"{name} has changed since this run was saved" for name in sorted({*edited})
        ]
        made, run.dropped = read_changes(archive, contents.interventions, contents.undo)
        with _blaming_the_file():
            check_changes(run, made, contents.furthest)
        try:
            _read_checkpoints(archive, contents, run)
        except (KeyError, ValueError):
            if edited:
                raise InputError(f"{run.cautions[0]}, and its memory no longer fits") from None
            raise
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
