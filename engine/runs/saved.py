"""A run in one file: a zip of `run.json` and NumPy arrays. docs/saved-runs.md has the format."""

import io
import zipfile
import zlib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from qtui.engine.errors import InputError
from qtui.engine.files import reading, writing
from qtui.engine.learning.learner import FOREVER, State
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.runs.checkpoints import CLOSEST, size_of, thinned
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.interventions import Intervention, check
from qtui.engine.runs.run import Run
from qtui.engine.worlds.definition import Definition
from qtui.engine.worlds.layout import SYMBOLS, Layout
from qtui.engine.worlds.world import OUTCOME, SLIPS, World, empty_table

VERSION = 1
SUFFIX = ".qtui"
MOST_BYTES = 2_000_000_000  # packed or unpacked
MOST_JSON_BYTES = 200_000_000
CHECKPOINT_BYTES, MOST_CHECKPOINTS = 32_000_000, 128

Position = Annotated[int, msgspec.Meta(gt=-FOREVER, lt=FOREVER)]
Size = Annotated[int, msgspec.Meta(ge=1)]


class _Version(msgspec.Struct):
    version: int


class _World(msgspec.Struct):
    """A world less its arrays."""

    name: str
    action_names: tuple[str, ...]
    state_names: tuple[str, ...]
    layout: Layout | None
    costs: bool
    summary: str
    defaults: dict[str, Any]
    definition: Definition | None


class _Contents(_Version):
    world: _World
    shape: tuple[Size, Size, Size]
    settings: dict[str, Any]
    position: Position
    furthest: Position
    checkpoints: list[Position]
    interventions: list[Intervention]
    bookmarks: dict[str, Position]
    breakpoints: dict[str, bool]


def save_run(run: Run, path: str | PathLike[str]) -> None:
    world, checkpoints = run.world, _checkpoints_to_save(run)
    contents = _Contents(
        VERSION,
        _World(**{name: getattr(world, name) for name in _World.__struct_fields__}),
        (*world.shape, world.outcomes.shape[2]),
        asdict(run.settings),
        run.position,
        run.furthest,
        list(checkpoints),
        run.replay.interventions,
        run.bookmarks,
        run.breakpoints,
    )
    arrays = {f"world/{name}": world.outcomes[name] for name in OUTCOME.names or ()}
    arrays |= {"world/starts": world.starts, "world/goals": world.goals}
    if world.initial_q is not None:
        arrays["world/initial_q"] = world.initial_q
    for step, state in checkpoints.items():
        arrays |= {f"{step}/{name}": array for name, array in state.items()}
    with (
        writing(Path(path)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("run.json", msgspec.json.format(msgspec.json.encode(contents)))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), False)


def _checkpoints_to_save(run: Run) -> dict[int, State]:
    """An even spread, one at the position, and one near enough to explain its last steps."""
    states = run.replay.checkpoints.states
    most = max(1, min(MOST_CHECKPOINTS, CHECKPOINT_BYTES // size_of(states[0])))
    spread = {step: states[step] for step in thinned(run.landmarks, run.furthest // most + 1)}
    near = {step: run.replay.state_at(step) for step in (max(0, run.steps - CLOSEST), run.steps)}
    return dict(sorted((spread | near).items()))


def load_run(path: str | PathLike[str]) -> Run:
    path = Path(path)
    with reading(path, MOST_BYTES), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            ValueError,
            RuntimeError,
        ) as error:
            raise InputError(
                f"{path}: damaged, or not a saved run ({error}). Get a fresh copy of it"
            ) from None


def _read(archive: zipfile.ZipFile) -> Run:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MOST_BYTES or archive.getinfo("run.json").file_size > MOST_JSON_BYTES:
        raise InputError(f"it unpacks to {unpacked / 1e6:,.0f} MB, which is past the limit")
    text = archive.read("run.json")
    if (version := msgspec.json.decode(text, type=_Version).version) > VERSION:
        raise InputError(f"saved in format {version}, and this qtui reads {VERSION}. Upgrade qtui")
    contents = msgspec.json.decode(text, type=_Contents)
    world = _read_world(archive, contents)
    settings: Settings = settings_for(world, contents.settings, strict=False)
    run = Run(world, settings, q=np.zeros(world.shape))
    replay, like = run.replay, run.replay.learner.arrays()

    steps, made = contents.checkpoints, [made.step for made in contents.interventions]
    _require(steps == sorted({0, *steps}) and steps[0] == 0, "checkpoints")
    _require(max(0, contents.position) in steps and steps[-1] <= contents.furthest, "position")
    _require(made == sorted(made) and all(0 <= step < FOREVER for step in made), "interventions")
    for step in steps:
        state = {n: _array(archive, f"{step}/{n}", a.shape, a.dtype) for n, a in like.items()}
        replay.learner.restore(state)
        _require(replay.learner.is_sound() and replay.learner.steps == step, "checkpoints")
        replay.checkpoints.adopt(step, state)
    for intervention in contents.interventions:
        check(intervention, world, settings, None)
    for condition in contents.breakpoints:
        parse_condition(condition, world)

    replay.rewrite(contents.furthest, contents.interventions)
    run.bookmarks, run.breakpoints = contents.bookmarks, contents.breakpoints
    run.position = max(contents.position, run.phase_starts[0])
    return run


def _read_world(archive: zipfile.ZipFile, contents: _Contents) -> World:
    (states, actions, _), facts = contents.shape, contents.world
    outcomes = empty_table(*contents.shape)
    for name in OUTCOME.names or ():
        outcomes[name] = _array(archive, f"world/{name}", contents.shape, OUTCOME[name])
    has_values = "world/initial_q.npy" in archive.namelist()
    world = World(
        outcomes=outcomes,
        starts=_array(archive, "world/starts", (states,), float),
        goals=_array(archive, "world/goals", (states,), bool),
        initial_q=_array(archive, "world/initial_q", (states, actions), float)
        if has_values
        else None,
        **msgspec.structs.asdict(facts),
    )
    _require(outcomes["next_state"].max() < states and outcomes["slip"].max() < len(SLIPS), "table")
    _require(world.starts.min() >= 0 and abs(world.starts.sum() - 1) < 1e-3, "starts")
    _require(len(facts.action_names) == actions and len(facts.state_names) in (0, states), "names")
    if layout := facts.layout:
        cells, planes = "".join(layout.rows), len(layout.plane_names)
        _require(len(cells) * planes == states and len(layout.marks) == planes, "grid")
        _require(len(set(map(len, layout.rows))) == 1 and set(cells) <= set(SYMBOLS), "grid")
    return world


def _array(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], dtype: DTypeLike
) -> NDArray[Any]:
    """Read an array whose shape and type are known, so that its header cannot ask for more."""
    member = io.BytesIO(archive.read(f"{name}.npy"))
    np.lib.format.read_magic(member)
    found_shape, transposed, found_type = np.lib.format.read_array_header_1_0(member)
    _require(found_shape == shape and found_type == dtype and not transposed, name)
    return np.frombuffer(member.read(), dtype).reshape(shape).copy()


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"something is wrong in its {part}")
