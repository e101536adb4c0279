"""Taking a lesson, and writing one. What lessons need is imported late, for the first frame."""

from qtui.tui.screens.debugger.screen import Debugger
from qtui.tui.session.typed import quoted, typed_path


async def learn(debugger: Debugger, name: str = "") -> None:
    from qtui.tui.lessons.script import load_lesson
    from qtui.tui.screens.debugger.lesson_player import teach

    await teach(debugger, load_lesson(str(typed_path(name))) if name else None)


async def add_stop(debugger: Debugger, name: str) -> None:
    """Add what is on the screen to a lesson's file."""
    from qtui.tui.lessons.appending import append_stop

    path, workspace = typed_path(name, ".toml"), debugger.workspace
    caption = await debugger.prompt("its caption: ", advice="a fact in braces is filled in: {step}")
    number = await debugger.app.runner.call(
        lambda: append_stop(path, workspace.sessions, workspace.options, caption)
    )
    debugger.say(f"stop {number} of {path} is written; qtui learn {quoted(path)}")
