"""What can be typed after the colon."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.settings import Settings
from qtui.engine.runs.interventions import CHANGEABLE
from qtui.engine.runs.saved import SUFFIX
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.lessons import LESSONS
from qtui.tui.panes.catalogue import PANES
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.debugger import changing, marking, moving, opening, saving, teaching, viewing
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Action, run_action
from qtui.tui.session.breakpoints import condition_words
from qtui.tui.session.typed import files_here, option_words
from qtui.tui.session.workspace import Workspace
from qtui.tui.themes import THEMES


class Command(NamedTuple):
    action: Action  # it is given the debugger, and the typed arguments if it takes any
    arguments: str  # in brackets if they may be left out
    does: str
    # Given the words typed after the command's name, what the next might be.
    offers: Callable[[Workspace, list[str]], Iterable[str]] = lambda workspace, words: ()
    waits: bool = True  # for long work to end

    @property
    def needs_arguments(self) -> bool:
        return self.arguments[:1] not in ("", "[")


def _names(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return condition_words(workspace.view.world, workspace.sessions[0].timeline.plans)


def _places(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return _names(workspace, words) if words[0] == "until" else ()
    session = workspace.sessions[0]
    spans = ["sweep", "settled"] if session.timeline.plans else ["episode"]
    return [*spans, "until", *session.named_places()]


def _entries(workspace: Workspace, words: list[str]) -> Iterable[str]:
    world = workspace.view.world
    return world.action_names if words else world.state_names[:200]


def _settable(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return _entries(workspace, words[1:]) if words[0] == "q" and len(words) < 3 else ()
    settings = workspace.view.snapshot.settings
    return ["q", *(name for name in CHANGEABLE if not settings.why_ignored(name))]


def _options(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return option_words(Settings)


def _worlds(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if words:
        return [*option_words(Settings), *option_words(WorldOptions)]
    return [*BUILT_IN, *files_here(SUFFIX, ".toml", ".txt")]


def _actions(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return workspace.view.world.action_names


def _bookmarks(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return workspace.view.shown.bookmarks


def _panes(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return [pane.NAME for pane in PANES if words and pane.TITLE and pane.TAKES_FOCUS]


def _lessons(workspace: Workspace, words: list[str]) -> Iterable[str]:
    return [*LESSONS, *files_here(".toml")]


COMMANDS = {
    "goto": Command(
        moving.goto, "PLACE", "go to 1234, +10, episode 40, until reward < 0, a bookmark", _places
    ),
    "mark": Command(marking.mark, "[NAME]", "bookmark this step"),
    "unmark": Command(marking.unmark, "NAME", "remove a bookmark", _bookmarks),
    "break": Command(marking.add_breakpoint, "[CONDITION]", "stop when it holds", _names),
    "why": Command(viewing.why, "[STATE ACTION]", "the updates that made a value", _entries),
    "pick": Command(viewing.pick, "STATE [ACTION]", "pick a cell or entry", _entries, waits=False),
    "force": Command(changing.force, "ACTION", "make it the next action", _actions),
    "set": Command(
        changing.set_value,
        "NAME VALUE",
        "change in mid-run: alpha 0.2, or q (2,1) up -5",
        _settable,
    ),
    "layer": Command(viewing.show_layer, "NAME", ", ".join(LAYERS), lambda *_: LAYERS, waits=False),
    "save": Command(saving.save, "[FILE]", "save the run, with its history and marks"),
    "export": Command(saving.export, "FILE", "write the Q-table as .npy or .csv"),
    "snapshot": Command(
        saving.snapshot, "FILE [PANE]", "write a picture as .svg, .png or .txt", _panes
    ),
    "open": Command(
        opening.open_run,
        "WORLD [OPTIONS]",
        "start another run: cliff algo=sarsa; or a saved one",
        _worlds,
    ),
    "versus": Command(
        opening.versus, "OPTIONS", "run other settings side by side: algo=sarsa", _options
    ),
    "compare": Command(
        opening.compare, "OPTIONS", "compare over many seeds: algo=q,sarsa seeds=100", _options
    ),
    "learn": Command(
        teaching.learn, "[LESSON]", "take a lesson, built in or from a file", _lessons
    ),
    "stop": Command(
        teaching.add_stop, "LESSON", "add this view to a lesson", lambda *_: files_here(".toml")
    ),
    "theme": Command(
        viewing.choose_theme, "NAME", "choose the colours", lambda *_: THEMES, waits=False
    ),
    "help": Command(Debugger.show_help, "", "list the keys and commands"),
    "quit": Command(lambda debugger: debugger.app.action_quit(), "", "leave"),
}


async def command_line(debugger: Debugger, begun: str = "") -> None:
    history = debugger.typed_commands
    text = await debugger.prompt(
        ":",
        begun,
        offers=partial(_offers, debugger.workspace),
        history=history,
        advice="enter runs it" if begun and not begun.endswith(" ") else "",
    )
    if text := text.lstrip(":").strip():
        if history[-1:] != [text]:
            history.append(text)
        await obey(debugger, text)


async def obey(debugger: Debugger, text: str) -> None:
    """A command's name may be shortened to a start that no other shares."""
    typed, _, rest = text.partition(" ")
    if not (names := _meanings(typed)):
        raise unknown("command", typed, COMMANDS)
    if len(names) > 1:
        raise InputError(f":{typed} could be {' or '.join(names)}")
    command, rest = COMMANDS[names[0]], rest.strip()
    if not rest and command.needs_arguments:
        raise InputError(f":{names[0]} {command.arguments}: {command.does}")
    if command.waits:
        await debugger.app.runner.finished()
    await run_action(command.action, debugger, *([rest] if command.arguments else []))


def _offers(workspace: Workspace, words: list[str]) -> Iterable[str]:
    if not words:
        return COMMANDS
    names = _meanings(words[0])
    return COMMANDS[names[0]].offers(workspace, words[1:]) if len(names) == 1 else ()


def _meanings(typed: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(typed.lower())]
