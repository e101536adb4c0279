"""What is on the screen, written as one more stop at the end of a lesson's file."""

import shlex
from dataclasses import asdict
from itertools import count
from os.path import lexists
from pathlib import Path

import numpy as np
import tomli_w

from qtui.engine.errors import InputError
from qtui.engine.files import read_text, writing
from qtui.engine.outputs import SUFFIX
from qtui.engine.runs.run import Run
from qtui.engine.runs.saved import save_run
from qtui.engine.runs.timeline import Timeline
from qtui.engine.worlds.load import BUILT_IN
from qtui.tui.lessons.facts import Facts, filled
from qtui.tui.lessons.script import MOST_BYTES, load_lesson
from qtui.tui.session.run_options import opened, overrides
from qtui.tui.session.session import Session
from qtui.tui.session.typed import Options
from qtui.tui.session.view import ViewOptions


def append_stop(path: Path, sessions: list[Session], options: ViewOptions, caption: str) -> int:
    """Returns the stop's number. A file that is not a lesson is refused, and stays as it is."""
    earlier = len(load_lesson(str(path)).stops) if path.exists() else 0
    text = read_text(path, MOST_BYTES) if earlier else tomli_w.dumps({"title": path.stem})
    first, *second = (session.variable for session in sessions)
    filled(caption, [Facts(run.snapshot()) for run in (first, *second)])  # refuses a wrong fact
    if second and (first.settings.own_code or second[0].settings.own_code):
        raise InputError("a lesson never runs a Python file, so it can show only one such run")

    fields: dict[str, object] = {"open": _opening(first, path), "goto": _place(first.position)}
    for rival in second:
        fields["versus"] = _words(_differences(first, rival) or {"gamma": rival.settings.gamma})
        if rival.position != first.position:
            fields["second_goto"] = _place(rival.position)
    if (state := options.picked) is not None:
        world, action = first.world, options.picked_action
        names = [world.state_name(state), *([] if action is None else [world.action_names[action]])]
        fields["pick"] = " ".join(names)
    zoom = options.focus if options.zoomed else None
    fields |= {"stage": sessions[0].revealed, "layer": options.layer, "zoom": zoom, "say": caption}
    stop = tomli_w.dumps({name: value for name, value in fields.items() if value is not None})
    with writing(path) as file:
        file.write(f"{text.rstrip()}\n\n[[stop]]\n{stop}".encode(errors="replace"))
    return earlier + 1


def _opening(run: Timeline, lesson: Path) -> str:
    """A built-in world and its options if those give this run, or else a save beside the lesson."""
    init = run.settings.init
    reads_a_file = run.settings.own_code or (isinstance(init, str) and not init.isalpha())
    is_changed = isinstance(run, Run) and run.interventions
    if run.world.name in BUILT_IN and not (is_changed or reads_a_file):
        words = f"{run.world.name} {_words(overrides(run.world, run.settings))}".strip()
        if _begin_alike(run, opened(words)):
            return words
    if not isinstance(run, Run):
        example = f'open = "FILE algo={run.settings.algo}"'
        raise InputError(f"planning is not saved, and this world is not built in. Write {example}")
    names = (lesson.with_name(f"{lesson.stem}-{number}{SUFFIX}") for number in count(1))
    path = next(name for name in names if not lexists(name))
    save_run(run, path)
    return shlex.quote(path.name)


def _begin_alike(run: Timeline, other: Timeline) -> bool:
    is_same_world = run.world.definition == other.world.definition
    if not (isinstance(run, Run) and isinstance(other, Run)):
        return is_same_world
    ours, theirs = (each.history.state_at(0)["q"] for each in (run, other))
    return is_same_world and run.settings == other.settings and np.array_equal(ours, theirs)


def _differences(first: Timeline, second: Timeline) -> Options:
    old, new = asdict(first.settings), asdict(second.settings)
    return {n: new[n] for n in new if new[n] != old[n] and not second.settings.why_ignored(n)}


def _place(position: int) -> int | list[str]:
    return position if position >= 0 else ["start", str(position)]


def _words(options: Options) -> str:
    return shlex.join(f"{name.rstrip('_').replace('_', '-')}={v}" for name, v in options.items())
