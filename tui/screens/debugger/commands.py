"""What can be typed after the colon."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.settings import Settings
from qtui.engine.outputs import SUFFIX
from qtui.engine.runs.interventions import CHANGEABLE
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.options import WorldOptions
from qtui.tui.lessons import LESSONS
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.debugger import changing, moving, opening, viewing
from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.screens.keys import Action, run_action
from qtui.tui.session.typed import condition_words, files_here, option_words
from qtui.tui.themes import THEMES


class Command(NamedTuple):
    action: Action  # it is given the debugger, and the typed arguments if it takes any
    arguments: str  # in brackets if they may be left out
    does: str
    waits: bool = True  # for long work to end

    @property
    def needs_arguments(self) -> bool:
        return self.arguments[:1] not in ("", "[")


class Later:
    """A module of this folder, imported only when one of its actions is used."""

    def __init__(self, module: str) -> None:
        self._module = f"{__package__}.{module}"

    def __getattr__(self, action: str) -> Action:
        return lambda *arguments: getattr(import_module(self._module), action)(*arguments)


# The first frame need not wait for these.
comparison, lessons, marking = Later("comparison"), Later("lessons"), Later("marking")
saving, why = Later("saving"), Later("why")

COMMANDS = {
    "goto": Command(moving.goto, "PLACE", "go to 1234, +10, episode 40, until reward < 0, a mark"),
    "mark": Command(marking.mark, "[NAME]", "bookmark this step"),
    "unmark": Command(marking.unmark, "NAME", "remove a bookmark"),
    "break": Command(marking.add_breakpoint, "[CONDITION]", "stop when it holds: reward <= -100"),
    "why": Command(why.why, "[STATE ACTION]", "list the updates that made a value"),
    "pick": Command(viewing.pick, "STATE [ACTION]", "pick a cell or an entry", waits=False),
    "force": Command(changing.force, "ACTION", "make it the next action"),
    "set": Command(changing.set_value, "NAME VALUE", "change in mid-run: alpha 0.2, q (2,1) up -5"),
    "layer": Command(viewing.show_layer, "NAME", ", ".join(LAYERS), waits=False),
    "save": Command(saving.save, "[FILE]", "save the run, with its history and marks"),
    "export": Command(saving.export, "FILE", "write the Q-table as .npy or .csv"),
    "snapshot": Command(saving.snapshot, "FILE [PANE]", "write a picture as .svg, .png or .txt"),
    "open": Command(opening.open_run, "WORLD [OPTIONS]", "open a save, or a new run: cliff seed=3"),
    "versus": Command(opening.versus, "OPTIONS", "run other settings side by side: algo=sarsa"),
    "compare": Command(comparison.compare, "OPTIONS", "run many seeds: algo=q,sarsa seeds=100"),
    "learn": Command(lessons.learn, "[LESSON]", "take a lesson, built in or from a file"),
    "stop": Command(saving.add_stop, "LESSON", "add this view to a lesson's file, as a stop"),
    "theme": Command(viewing.choose_theme, "NAME", "choose the colours", waits=False),
    "help": Command(Debugger.show_help, "", "list the keys and commands"),
    "quit": Command(lambda debugger: debugger.app.action_quit(), "", "leave"),
}


async def command_line(debugger: Debugger, begun: str = "") -> None:
    history = debugger.typed_commands
    text = await debugger.prompt(
        ":",
        begun,
        offers=partial(_offers, debugger),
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


def _offers(debugger: Debugger, words: list[str]) -> Iterable[str]:
    """What the word after these might be."""
    if not words:
        return COMMANDS
    view, session = debugger.view, debugger.workspace.sessions[0]
    plans, settings = session.timeline.plans, view.snapshot.settings
    match [" or ".join(_meanings(words[0])), *words[1:]]:
        case ["goto"]:
            spans = ["sweep", "settled"] if plans else ["episode"]
            return [*spans, "until", *session.named_places()]
        case ["goto", "until", *_] | ["break", *_]:
            return condition_words(view.world, plans)
        case ["why" | "pick"] | ["set", "q"]:
            return view.world.state_names[:200]
        case ["why" | "pick", _] | ["set", "q", _] | ["force"]:
            return view.world.action_names
        case ["set"]:
            return ["q", *(name for name in CHANGEABLE if not settings.why_ignored(name))]
        case ["open"]:
            return [*BUILT_IN, *files_here(SUFFIX, ".toml", ".txt")]
        case ["open", *_]:
            return [*option_words(Settings), *option_words(WorldOptions)]
        case ["versus" | "compare", *_]:
            return option_words(Settings)
        case ["snapshot", _]:
            return debugger.board.stops
        case ["learn" | "stop" as name]:
            return [*(LESSONS if name == "learn" else ()), *files_here(".toml")]
        case ["unmark"]:
            return view.shown.bookmarks
        case ["layer" | "theme" as name]:
            return LAYERS if name == "layer" else THEMES
    return ()


def _meanings(typed: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(typed.lower())]
