"""The debugger's keys, in the groups that help shows, and the hints at the foot of the screen."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from qtui.engine.worlds.layout import DIRECTIONS
from qtui.tui.screens.debugger import doors, looking, marks, runs, what_if
from qtui.tui.session.bootstrap_trail import follow_bootstrap
from qtui.tui.session.session import Move, Session
from qtui.tui.widgets.keys import Key, keys_for

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger

ARROWS = DIRECTIONS | {"pageup": (-10, 0), "pagedown": (10, 0)}


def _move(move: Callable[[Session], Move]) -> Callable[["Debugger"], None]:
    return lambda debugger: debugger.act(move)


def _onward(move: Callable[[Session], Move]) -> Callable[["Debugger"], None]:
    return lambda debugger: debugger.go_on(move)


def _restart(debugger: "Debugger") -> None:
    debugger.options.layer = None
    debugger.act(lambda session: session.goto(session.timeline.phase_starts[0]))


def _follow(debugger: "Debugger") -> None:
    debugger.alone()
    debugger.act(follow_bootstrap)


GROUPS: dict[str, list[Key["Debugger"]]] = {
    "Forward": [
        Key("space", "one step", _onward(Session.step)),
        Key(".", "one stage of a step", _onward(Session.stage)),
        Key("]", "rest of the episode or phase", _onward(Session.finish_episode)),
        Key("p", "play or pause", lambda debugger: debugger.player.toggle()),
        Key("+ =", "faster", lambda debugger: debugger.player.shift(1)),
        Key("- _", "slower", lambda debugger: debugger.player.shift(-1)),
        Key(
            "c", "continue to a breakpoint", lambda debugger: debugger.player.start(continuing=True)
        ),
        Key("end", "to the furthest step", _move(lambda session: session.goto_named("end"))),
    ],
    "Back": [
        Key("backspace", "one step", _move(Session.step_back)),
        Key(",", "one stage", _move(Session.stage_back)),
        Key("[", "an episode or phase", _move(Session.episode_back)),
        Key("C <", "to the last breakpoint hit", _move(Session.reverse_continue)),
        Key("r home", "to the first phase", _restart),
    ],
    "Look": [
        Key("v", "next grid layer (V: previous)", partial(looking.next_layer, by=1)),
        Key("V", "", partial(looking.next_layer, by=-1)),
        Key("z", "maximise the pane", looking.toggle_zoom),
        Key("tab", "next pane", partial(looking.next_pane, by=1)),
        Key("shift+tab", "", partial(looking.next_pane, by=-1)),
        Key("arrows", "pick a cell or an entry", lambda debugger: None),
        *keys_for(ARROWS, lambda debugger, by: looking.move(debugger, *by)),
        Key("escape", "follow the agent again", looking.reset),
    ],
    "Debug": [
        Key("b", "breakpoint on the pick", marks.toggle_breakpoint),
        Key("B", "list the breakpoints", doors.breakpoints),
        Key("w", "why is this value so?", doors.why),
        Key("f", "follow the bootstrap back", _follow),
        Key("m", "drive by hand", doors.by_hand),
        Key("u", "undo a change by hand", what_if.undo),
    ],
    "Experiment": [
        Key("o", "world, rule and settings", doors.picker),
        Key("n", "next seed; probes again", runs.next_seed),
        Key("s", "side by side", doors.side_by_side),
        Key("x", "compare over many seeds", doors.over_seeds),
        Key("e", "edit the world", doors.editor),
        Key("i", "value iteration", doors.planning),
    ],
    "More": [
        Key("l", "lessons", doors.lessons),
        Key("t", "test yourself: a quiz", doors.quiz),
        Key(":", "command line", lambda debugger: debugger.type_command("")),
        Key("? f1", "help", doors.help_),
        Key("q", "quit; so does Ctrl+C", lambda debugger: debugger.app.leave()),
    ],
}
KEYS = [key for group in GROUPS.values() for key in group]


def hints_for(debugger: "Debugger") -> list[tuple[str, str]]:
    """What is most likely wanted next comes first."""
    if debugger.player.continuing:
        return [("any key", "stops")]
    if debugger.tutor and not debugger.is_playing:
        first = dict(debugger.tutor.hints())
    else:
        first = _if(debugger.options.zoomed, z="all panes") | _if(debugger.views[1:], s="one run")
    likely = _likely_keys(debugger)
    if debugger.sessions[0].is_log:
        likely.pop("o", None)  # a log's settings cannot be changed
    return list((first | likely | first | {"?": "help"}).items())


def _likely_keys(debugger: "Debugger") -> dict[str, str]:
    shown, before = debugger.view.shown, debugger.view.snapshot.before
    if debugger.is_playing:
        return {"p": "pause", "+": "faster", "-": "slower", "v": "layer", "z": "maximise"}
    if before:
        onward = "next phase" if before.tick == before.ticks else f"finish the {before.phase}"
        return {"space": "step", "]": onward, "p": "play", "v": "layer"}
    if debugger.options.picked is not None:
        return {
            "w": "why this value",
            "b": "breakpoint",
            "escape": "follow the agent",
            "space": "step",
        }
    continuing = _if(any(shown.breakpoints.values()), c="continue")
    if shown.snapshot.step == 0:
        prelude = shown.snapshot.prelude
        probing = _if(prelude and prelude.trouble, n="probe again")
        probing |= _if(prelude, r="watch the probes")
        rest = {"p": "play", "l": "lessons", "q": "quit", "o": "options"}
        return {"space": "first step"} | continuing | probing | rest
    moves = {"space": "step", ".": "stage", "]": "episode", "backspace": "back", "p": "play"}
    rest = {"v": "layer", "w": "why", "o": "options", "z": "maximise", ":": "command", "q": "quit"}
    return moves | continuing | rest


def _if(condition: object, **hints: str) -> dict[str, str]:
    return hints if condition else {}
