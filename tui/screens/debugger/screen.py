"""The debugger: its actions brought together, and the ways to find them."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from qtui.engine.learning.rules import RULES
from qtui.engine.worlds.load import BUILT_IN
from qtui.tui import palette, themes
from qtui.tui.lessons import LESSONS
from qtui.tui.panes import grid
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.base import Findable
from qtui.tui.screens.debugger import commands, keys
from qtui.tui.screens.debugger.changing import Changing
from qtui.tui.screens.debugger.commands import COMMANDS
from qtui.tui.screens.debugger.marking import Marking
from qtui.tui.screens.debugger.moving import Moving
from qtui.tui.screens.debugger.opening import Opening
from qtui.tui.screens.debugger.teaching import Teaching
from qtui.tui.screens.foot import Hint
from qtui.tui.session.run_options import varied
from qtui.tui.session.workspace import Workspace
from qtui.tui.text import Span, joined


class Debugger(Moving, Marking, Changing, Opening, Teaching):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.BINDINGS]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._history: list[str] = []  # of the command line

    def resume(self, name: str) -> None:
        """Go on as the app was when these runs were rescued."""
        self.workspace.resume()
        self.say(f"resumed {name}")
        if self.workspace.editing:
            self.action_edit()

    def draw(self) -> None:
        self.options.playing, self.options.status = self.app.runner.is_playing, self._status()
        super().draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "drive":
                return self.mode == "by hand" and parameters[0] in self.driving_keys()
            case "stop_driving":
                return self.mode == "by hand"
            case "next_question" | "end_quiz":
                return self.mode == "quiz"
            case "next_stop" | "previous_stop" | "leave_lesson":
                return self.options.caption is not None
        return True

    def on_key(self, event: events.Key) -> None:
        if event.is_printable and event.key not in self.active_bindings:
            self.say(f"{event.character} does nothing here; ? lists the keys")

    def hints(self) -> list[Hint]:
        if self.is_continuing:
            return [("any key", "stops")]
        if self.mode == "by hand":
            own = _hints(step="let it choose", undo="undo", stop_driving="")
            return self.driving_hints() + own
        if self.mode == "quiz":
            return _hints(next_question="", episode="skip the episode", end_quiz="")
        if self.plays_a_stop:
            return _hints(next_stop="", play="pause", leave_lesson="")
        lesson = {}
        if self.options.caption and not self.options.playing:
            lesson = {"next_stop": "more lessons" * (self.stop + 1 == len(self.lesson.stops))}
            lesson |= ({"previous_stop": ""} if self.stop else {}) | {"leave_lesson": ""}
        return _hints(**lesson | keys.likely_actions(self.workspace))

    def warning(self) -> str:
        return next((text for view in self.view.sides for text in view.snapshot.warnings), "")

    def findable(self) -> Iterator[Findable]:
        from qtui.tui.lessons.script import load_lesson

        for group, bindings in keys.GROUPS.items():
            for binding in bindings:
                if binding.show and binding.action != "find":
                    yield self.finding(binding, f"{group}: {binding.description}")
        for name, command in COMMANDS.items():
            run = self.action_command if command.needs_arguments else self._obey
            yield Findable(f":{name} {command.arguments}", command.does, partial(run, f"{name} "))
        for name in self.layer_names:
            yield Findable(f"Layer: {name}", LAYERS[name].title, partial(self.action_layer, name))
        for name in BUILT_IN:
            yield Findable(f"World: {name}", "", partial(self.action_open, name))
        for name, rule in RULES.items():
            yield Findable(f"Rule: {rule.label}", f"algo={name}", partial(self._use_rule, name))
        for name in LESSONS:
            title = load_lesson(name).title
            yield Findable(f"Lesson: {name}", title, partial(self.action_learn, name))
        for name in themes.THEMES:
            yield Findable(f"Theme: {name}", "", partial(self.action_theme, name))

    def action_command(self, start: str = "") -> None:
        advice = "enter runs it" if start and not start.endswith(" ") else ""
        offers = partial(commands.offers, self.workspace)
        self.prompt(":", self._obey, start, offers=offers, history=self._history, advice=advice)

    def action_help(self) -> None:
        from qtui.tui.screens.help import Help

        listed = [(name, command.arguments, command.does) for name, command in COMMANDS.items()]
        self.open(Help(self.options, keys.GROUPS, listed, joined(", ", grid.signs(self.options))))

    def action_theme(self, name: str) -> None:
        self.app.theme = themes.choose(name, self.options.colours)

    def action_quit(self) -> None:
        self.app.call_later(self.app.action_quit)

    def _obey(self, text: str) -> None:
        if not (text := text.lstrip(":").strip()):
            return
        if self._history[-1:] != [text]:
            self._history.append(text)
        name, arguments = commands.parsed(text)
        run = partial(self.attempt, partial(getattr(self, f"action_{name}"), *arguments))
        if COMMANDS[name].waits and self.app.runner.holds_keys:
            self.app.input.do_next(run)
        else:
            run()

    def _use_rule(self, name: str) -> None:
        run = self.workspace.sessions[0].run
        self.start(lambda: [varied(run, {"algo": name})], same_map=True)

    def _status(self) -> Span:
        if self.plays_a_stop:
            return Span("playing", palette.GOOD)
        if self.app.runner.is_playing:
            return Span(f"playing {self.speed:,}/s" if self.speed else "full speed", palette.GOOD)
        if self.mode == "quiz":
            return Span(f"quiz {sum(self.score)}/{len(self.score)}", palette.REWARD)
        return Span(self.mode, palette.REWARD) if self.mode else Span("paused", palette.FAINT)


_OF_ACTION = {b.action: b for b in reversed([*Binding.make_bindings(keys.BINDINGS)])}


def _hints(**words: str) -> list[Hint]:
    """Each action's first key; with its binding's own words, unless others are given."""
    return [(_OF_ACTION[a].key, text or _OF_ACTION[a].description) for a, text in words.items()]
