"""A run in one file. Every later release must read docs/reference/saved-runs.md's format."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import deepcopy
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace

from qtui.engine.errors import InputError, located
from qtui.engine.learning.learner import State
from qtui.engine.learning.own.code import OwnCode
from qtui.engine.learning.rules.rule import within
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.learning.starts import GivenTable
from qtui.engine.options import options_of
from qtui.engine.runs import interventions
from qtui.engine.runs.archive import Archive, Arrays, require, write_archive
from qtui.engine.runs.checkpoints import size_of, thinned
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.history import History
from qtui.engine.runs.interventions import Change, ChangeWorld, Force, Intervention, SetValue
from qtui.engine.runs.run import Dropped, Position, Run
from qtui.engine.runs.saved_world import WorldFacts, add_what_cells_pay, read_world, store_world
from qtui.engine.runs.sealed import SealedRun, how_to_go_on, with_code
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import MOST_PROBES, Probes

VERSION = 2
LEAD_IN = 256  # a checkpoint lies this far before the position, to explain the last steps from
SPREAD_BYTES, MOST_SPREAD = 32_000_000, 128
_UNKNOWN = "damaged, or saved by a newer qtui"  # where a setting or a change is refused


class _Edit(msgspec.Struct, tag="world"):
    """A `ChangeWorld`, as it is stored."""

    step: int
    world: WorldFacts
    arrays: str  # their folder


_Stored = Force | SetValue | Change | _Edit


class _Version(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Contents(_Version):
    world: WorldFacts
    settings: dict[str, str | int | float]
    position: Position
    furthest: Position
    checkpoints: Annotated[list[Position], msgspec.Meta(max_length=MOST_SPREAD + 2)]
    interventions: list[_Stored]
    bookmarks: dict[str, Position]
    breakpoints: dict[str, bool]
    undo: list[Dropped[_Stored]] = []
    view: dict[str, Any] = {}
    files: dict[str, str] = {}  # the checksum of each Python file in `settings`
    probes: Annotated[int, msgspec.Meta(ge=0, le=MOST_PROBES)] = 0  # made by a user's start


def save_run(run: Run, path: str | PathLike[str]) -> None:
    prepared_save(run)(Path(path))


def prepared_save(run: Run) -> Callable[[Path], None]:
    """Read the run now. What it returns does the replay and the writing, and never touches it."""
    marks = deepcopy({name: getattr(run, name) for name in ("bookmarks", "breakpoints", "view")})
    if isinstance(run, SealedRun):  # as it was saved, but for the little that can change
        text = _text(replace(_contents(run.saved), **marks))
        return lambda path: write_archive(path, text, {}, copied=run.saved)
    replica, arrays = run.history.replicas(), Arrays()
    folders = (f"edits/{number}" for number in count())

    def stored(made: Intervention) -> _Stored:
        if not isinstance(made, ChangeWorld):
            return made
        folder = next(folders)
        return _Edit(made.step, store_world(arrays, made.world, folder), folder)

    contents = _Contents(
        VERSION,
        store_world(arrays, run.world, "world"),
        {each.key: getattr(run.settings, name) for name, each in options_of(Settings).items()},
        run.position,
        run.furthest,
        [],  # the checkpoints need a replay, which is left to `write`
        list(map(stored, run.interventions)),
        undo=[future.converted(stored) for future in run.dropped],
        files=_digests(run),
        **marks,
    )
    if isinstance(run.settings.init, GivenTable):
        arrays["given_q"] = run.settings.init.values
    if run.prelude:
        arrays["probed_q"] = run.prelude.q
    if run.prelude and not run.prelude.has_boundaries:
        contents.probes = run.prelude.probes.count
        for name in ("states", "actions", "picks", "rewards"):
            arrays[f"probes/{name}"] = getattr(run.prelude.probes, name)

    def write(path: Path) -> None:
        checkpoints = _checkpoints(replica(), contents.position, contents.furthest)
        contents.checkpoints = list(checkpoints)
        for name in checkpoints[0]:
            arrays[f"checkpoints/{name}"] = np.stack([each[name] for each in checkpoints.values()])
        write_archive(path, _text(contents), arrays)

    return write


def _digests(run: Run) -> dict[str, str]:
    return {key: code.digest for key, code in run.settings.named_code().items()}


def _text(contents: _Contents) -> bytes:
    plain = msgspec.to_builtins(contents, enc_hook=_as_built_in)
    text = json.dumps(plain, ensure_ascii=False).encode(errors="replace")  # names need not be UTF-8
    return msgspec.json.format(text)


def _as_built_in(value: Any) -> object:
    """A file's name, or one of NumPy's numbers."""
    return str.__str__(value) if isinstance(value, str) else value.item()


def _checkpoints(history: History, position: int, furthest: int) -> dict[int, State]:
    """An even spread, one at the position, and one that leads into it."""
    states = history.checkpoints.states
    most = max(1, min(MOST_SPREAD, SPREAD_BYTES // size_of(states[0])))
    visited = [step for step in history.checkpoints.steps if step <= furthest]
    spread = {step: states[step] for step in thinned(visited, furthest // most + 1)}
    near = {step: history.state_at(step) for step in _near(position)}
    return dict(sorted((spread | near).items()))


def _near(position: int) -> tuple[int, int]:
    return max(0, position - LEAD_IN), max(0, position)


def load_run(path: str | PathLike[str], **code: object) -> Run:
    """A run with the user's own code goes on only if `algo`, `explore` or `init` gives it again."""
    return load_runs([path], code)[0]


def load_runs(paths: Sequence[str | PathLike[str]], code: Mapping[str, object]) -> list[Run]:
    """Runs that were side by side. If they have different files, `code` lists them: a.py,b.py."""
    archives = [Archive(Path(path)) for path in paths]
    saves = list(map(_contents, archives))
    stored, runs = [contents.settings for contents in saves], []
    with archives[0].checking():
        given = with_code(stored, {key: each for key, each in code.items() if each is not None})
    for archive, contents, settings in zip(archives, saves, given, strict=True):
        with archive.checking():
            runs.append(run := _read(archive, contents, settings))
        if isinstance(run, SealedRun):
            run.saved, run.advice = archive, how_to_go_on(stored)
    return runs


def _contents(archive: Archive) -> _Contents:
    with archive.checking():
        if (version := msgspec.json.decode(archive.text, type=_Version).version) > VERSION:
            problem = f"saved in format {version}, and this qtui reads {VERSION}. Upgrade qtui"
            raise InputError(problem)
        contents = msgspec.json.decode(archive.text, type=_Contents)
        if version == 1:
            add_what_cells_pay(contents.world)
    # Version 1 has no `undo`. Its interventions can be undone, but bring no future back.
    contents.undo = contents.undo or [Dropped(each.step, [], {}) for each in contents.interventions]
    return contents


def _read(archive: Archive, contents: _Contents, given: dict[str, object]) -> Run:
    world = read_world(archive, contents.world, "world")
    if "given_q" in archive:
        given["init"] = GivenTable(archive.fill("given_q", np.empty(world.shape)))
    has_code = any(isinstance(value, OwnCode) for value in given.values())
    with nullcontext() if has_code else located(_UNKNOWN):
        settings = settings_for(world, given, strict=False)
        for condition in contents.breakpoints:
            parse_condition(condition, world)
    own = settings.own_code
    is_sealed = own.keys() - settings.named_code().keys() - {"init"}
    run = (SealedRun if is_sealed else Run)(world, settings, q=np.zeros(world.shape))
    edited = {own[key] for key, now in _digests(run).items() if now != contents.files.get(key, now)}
    run.cautions = [f"{name} has changed since this run was saved" for name in sorted(edited)]
    try:
        _read_checkpoints(archive, contents, run)
    except (KeyError, ValueError):
        if edited:
            raise InputError(f"{run.cautions[0]}, and its memory no longer fits") from None
        raise
    _read_prelude(archive, contents.probes, run)
    _read_interventions(archive, contents, run)
    run.bookmarks, run.breakpoints = contents.bookmarks, contents.breakpoints
    run.view, run.furthest = contents.view, contents.furthest
    run.place(contents.position)
    return run


def _read_checkpoints(archive: Archive, contents: _Contents, run: Run) -> None:
    learner, steps = run.learner, contents.checkpoints
    require(steps == sorted({0, *steps}) and steps[0] == 0, "checkpoints")
    require({*_near(contents.position)} <= {*steps} and steps[-1] <= contents.furthest, "position")
    stacks = {n: np.zeros((len(steps), *a.shape), a.dtype) for n, a in learner.arrays().items()}
    for name, stack in stacks.items():
        if name != "generator_half" or f"checkpoints/{name}" in archive:  # 0.2 did not keep it
            archive.fill(f"checkpoints/{name}", stack)
    for index, step in enumerate(steps):
        learner.restore({name: stack[index] for name, stack in stacks.items()})
        require(learner.is_sound() and learner.steps == step, "checkpoints")
        run.history.checkpoints.adopt(step, learner.state())


def _read_prelude(archive: Archive, probes: int, run: Run) -> None:
    """A user's start is stored whole. qtui's own are worked out afresh, and so may differ."""
    if not (probes or run.prelude):
        return
    world, q = run.world, archive.fill("probed_q", np.empty(run.world.shape))
    if probes:
        states = archive.fill("probes/states", np.empty(probes, np.int32))
        actions = archive.fill("probes/actions", np.empty(probes, np.int32))
        picks = archive.fill("probes/picks", np.empty((probes, 1), np.int32))
        rewards = archive.fill("probes/rewards", np.empty((probes, 1)))
        require(all(map(within, (states, actions, picks), world.outcomes.shape)), "probes")
        run.prelude = Prelude(Probes(world, states, actions, picks, rewards, None), q)
    elif run.prelude and not np.allclose(q, run.prelude.q, equal_nan=True):
        run.history.drifted_at = 0


def _read_interventions(archive: Archive, contents: _Contents, run: Run) -> None:
    """Check the present history, and each one that undoing leads back to."""
    folders: set[str] = set()

    def read(stored: _Stored) -> Intervention:
        if not isinstance(stored, _Edit):
            return stored
        require(stored.arrays not in folders, "changes")  # or a small file could fill the memory
        folders.add(stored.arrays)
        return ChangeWorld(stored.step, read_world(archive, stored.world, stored.arrays))

    made = list(map(read, contents.interventions))
    run.dropped = [future.converted(read) for future in contents.undo]
    history = list(made)
    _check(run, history, contents.furthest)
    for future in reversed(run.dropped):
        require(history and history.pop().step <= future.furthest, "undo list")
        if future.interventions:
            history += future.interventions
            _check(run, history, future.furthest)
    run.history.rewrite(contents.furthest, made)


def _check(run: Run, made: list[Intervention], furthest: int) -> None:
    steps = [0, *(each.step for each in made), furthest]
    require(steps == sorted(steps), "changes")
    with located(_UNKNOWN):
        interventions.check_all(run.world, made)
