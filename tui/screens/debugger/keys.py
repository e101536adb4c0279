"""The debugger's keys, in the groups that help shows, and the hints at the foot of the screen."""

from textual.binding import Binding

from qtui.engine.worlds.moves import DIRECTIONS
from qtui.tui.session.workspace import Workspace

ARROWS = DIRECTIONS | {"pageup": (-10, 0), "pagedown": (10, 0)}

# These come first, and work only in their mode: see `check_action`.
OF_MODES = [
    *(Binding(key, f"drive('{key}')", show=False) for key in [*DIRECTIONS, *"1234567890"]),
    Binding("m,escape", "stop_driving", "stop driving"),
    Binding("space,enter", "next_question", "next question"),
    Binding("t,escape", "end_quiz", "end the quiz"),
    Binding("enter", "next_stop", "next"),
    Binding("backslash", "previous_stop", "previous"),
    Binding("L", "leave_lesson", "leave the lesson"),
]
GROUPS = {
    "Forward": [
        Binding("space", "step", "one step"),
        Binding(".", "stage", "one stage of a step"),
        Binding("]", "episode", "rest of the episode or phase"),
        Binding("p", "play", "play or pause"),
        Binding("+,=", "faster", "faster"),
        Binding("-,_", "slower", "slower"),
        Binding("c", "continue", "continue to a breakpoint"),
        Binding("end", "goto('end')", "to the furthest step"),
    ],
    "Back": [
        Binding("backspace", "step_back", "one step"),
        Binding("comma", "stage_back", "one stage"),
        Binding("[", "episode_back", "an episode or phase"),
        Binding("C,<", "continue_back", "to the last breakpoint hit"),
        Binding("r,home", "restart", "to the first phase"),
    ],
    "Look": [
        Binding("v", "next_layer", "next layer (V: previous)"),
        Binding("V", "next_layer(-1)", show=False),
        Binding("z", "zoom", "maximise the pane"),
        Binding("tab", "next_pane", "next pane"),
        Binding("shift+tab", "next_pane(-1)", show=False),
        *(
            Binding(key, f"move{by}", "pick a cell or an entry", key == "up", "arrows")
            for key, by in ARROWS.items()
        ),
        Binding("escape", "follow_agent", "follow the agent again"),
    ],
    "Debug": [
        Binding("b", "toggle_breakpoint", "breakpoint on the pick"),
        Binding("B", "break", "list the breakpoints"),
        Binding("w", "why", "why is this value so?"),
        Binding("f", "follow_bootstrap", "follow the bootstrap back"),
        Binding("m", "drive_by_hand", "drive by hand"),
        Binding("u", "undo", "undo a change by hand"),
    ],
    "Experiment": [
        Binding("o", "new_run", "world, rule and settings"),
        Binding("n", "next_seed", "next seed; probes again"),
        Binding("s", "side_by_side", "side by side"),
        Binding("x", "over_seeds", "compare over many seeds"),
        Binding("e", "edit", "edit the world"),
        Binding("i", "plan", "planning"),
    ],
    "More": [
        Binding("l", "learn", "lessons"),
        Binding("t", "quiz", "test yourself: a quiz"),
        Binding("ctrl+p", "find", "find anything by its name"),
        Binding(":", "command", "command line"),
        Binding("?,f1", "help", "help"),
        Binding("q", "quit", "quit; so does Ctrl+C"),
    ],
}
BINDINGS = [*OF_MODES, *(binding for group in GROUPS.values() for binding in group)]


def likely_actions(workspace: Workspace) -> dict[str, str]:
    """With a word or two for each. What is most likely wanted next comes first."""
    options, shown = workspace.options, workspace.view.shown
    first = _if(options.zoomed, zoom="all panes") | _if(workspace.views[1:], side_by_side="one run")
    new_run = _if(not workspace.sessions[0].is_log, new_run="options")
    continuing = {"continue": "continue"} if any(shown.breakpoints.values()) else {}
    if options.playing:
        likely = {"play": "pause", "faster": "faster", "slower": "slower", "next_layer": "layer"}
        likely |= {"zoom": "maximise"}
    elif before := shown.snapshot.before:
        onward = "next phase" if before.tick == before.ticks else f"finish the {before.phase}"
        likely = {"step": "step", "episode": onward, "play": "play", "next_layer": "layer"}
    elif options.picked is not None:
        likely = {"why": "why this value", "toggle_breakpoint": "breakpoint"}
        likely |= {"follow_agent": "follow the agent", "step": "step"}
    elif shown.snapshot.step == 0:
        prelude = shown.snapshot.prelude
        likely = {"step": "first step"} | continuing
        likely |= _if(prelude and prelude.trouble, next_seed="probe again")
        likely |= _if(prelude, restart="watch the probes")
        likely |= {"play": "play", "learn": "lessons", "quit": "quit", "find": "find"} | new_run
    else:
        likely = {"step": "step", "stage": "stage", "episode": "episode", "step_back": "back"}
        likely |= {"play": "play"} | continuing | {"next_layer": "layer", "why": "why"} | new_run
        likely |= {"find": "find", "zoom": "maximise", "command": "command", "quit": "quit"}
    return first | likely | first | {"help": "help"}


def _if(condition: object, **hints: str) -> dict[str, str]:
    return hints if condition else {}
