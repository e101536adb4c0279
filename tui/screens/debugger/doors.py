"""The ways from the debugger to the other screens and modes.

Each is imported when it is first opened, so that none delays the first frame.
"""

from typing import TYPE_CHECKING

from qtui.tui.screens.debugger import looking, runs
from qtui.tui.screens.debugger.what_if import ByHand
from qtui.tui.session.setups import natural_rival, typed_path

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


def help_(debugger: "Debugger") -> None:
    from qtui.tui.screens.help import Help

    debugger.open(Help())


def picker(debugger: "Debugger") -> None:
    from qtui.tui.screens.picker import Picker

    debugger.open(Picker(debugger))


def breakpoints(debugger: "Debugger") -> None:
    from qtui.tui.screens.breakpoints import Breakpoints

    debugger.open(Breakpoints(debugger))


def why(debugger: "Debugger", entry: str = "") -> None:
    from qtui.tui.screens.history import History

    if entry:
        looking.pick(debugger, entry)
    debugger.open(History(debugger))


def editor(debugger: "Debugger") -> None:
    from qtui.tui.screens.editor import Editor

    debugger.open(Editor(debugger))


def planning(debugger: "Debugger") -> None:
    from qtui.tui.screens.planning import Planning

    debugger.open(Planning(debugger.view))


def comparison(debugger: "Debugger", text: str) -> None:
    from qtui.tui.screens.comparison import ComparisonScreen

    debugger.open(ComparisonScreen(debugger, text))


def lessons(debugger: "Debugger", name: str = "") -> None:
    from qtui.tui.lessons.script import load_lesson
    from qtui.tui.screens.debugger.lesson import teach
    from qtui.tui.screens.lessons import Lessons

    if name:
        teach(debugger, load_lesson(str(typed_path(name))))
    else:
        debugger.open(Lessons(debugger))


def quiz(debugger: "Debugger") -> None:
    from qtui.tui.screens.debugger.quiz import Quiz

    debugger.mode = Quiz(debugger)


def by_hand(debugger: "Debugger") -> None:
    debugger.mode = ByHand(debugger)


def side_by_side(debugger: "Debugger") -> None:
    if len(debugger.sessions) > 1:
        runs.leave_side_by_side(debugger)
    else:
        debugger.type_command(f"versus {_rival(debugger)}")


def over_seeds(debugger: "Debugger") -> None:
    """Offer a comparison that is ready to run or to change."""
    settings, (name, _, rival) = debugger.view.snapshot.settings, _rival(debugger).partition("=")
    debugger.type_command(f"compare {name}={getattr(settings, name)},{rival} seeds=30 episodes=500")


def _rival(debugger: "Debugger") -> str:
    return natural_rival(debugger.view.world, debugger.sessions[0].run.settings)
