"""The debugger's usual keys, and the ways to find them: the hints, Ctrl+P and the help."""

from collections.abc import Iterator
from functools import partial

from qtui.engine.learning.settings import ALGORITHMS
from qtui.engine.runs.conditions import names_for
from qtui.engine.worlds.load import BUILT_IN
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.tui import palette, themes
from qtui.tui.lessons import LESSONS
from qtui.tui.panes import grid
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.debugger import changing, commands, moving, opening, planning, viewing
from qtui.tui.screens.debugger.commands import COMMANDS, Later
from qtui.tui.screens.debugger.moving import back, forward
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.keys import Findable, Hint, Key, key_tables
from qtui.tui.session.run_options import natural_rival
from qtui.tui.session.session import Session
from qtui.tui.text import Line, Span, line, paragraph

editor, picker, quiz = Later("editor"), Later("picker"), Later("quiz")
ARROWS = DIRECTIONS | {"pageup": (-10, 0), "pagedown": (10, 0)}


async def side_by_side(debugger: Debugger) -> None:
    """Offer a second run, as a command to run or to change; or else close the second run."""
    first, *second = debugger.workspace.sessions
    if second:
        await debugger.replace([first])
    else:
        await commands.command_line(debugger, f"versus {natural_rival(first.variable)}")


async def over_seeds(debugger: Debugger) -> None:
    run = debugger.workspace.sessions[0].run
    run.settings.require_code()  # or else the offer would name it for the user
    name, _, rival = natural_rival(run).partition("=")
    both = f"{name}={getattr(run.settings, name)},{rival}"
    await commands.command_line(debugger, f"compare {both} seeds=30 episodes=500")


def _arrow(name: str, down: int, right: int) -> Key:
    does = "pick a cell or an entry" if name == "up" else ""
    return Key(name, partial(viewing.move_pick, down=down, right=right), does, "arrows")


# Each action is given the debugger.
GROUPS = {
    "Forward": [
        Key("space", forward(Session.step), "one step"),
        Key(".", forward(Session.stage), "one stage of a step"),
        Key("]", forward(Session.finish_episode), "the episode or phase"),
        Key("p", moving.play_or_pause, "play or pause"),
        Key("+ =", partial(moving.change_speed, by=1), "faster"),
        Key("- _", partial(moving.change_speed, by=-1), "slower"),
        Key("c", moving.to_breakpoint, "continue to a breakpoint"),
        Key("end", partial(moving.goto, place="end"), "to the furthest step"),
    ],
    "Back": [
        Key("backspace", back(Session.step_back), "one step"),
        Key(",", back(Session.stage_back), "one stage"),
        Key("[", back(Session.episode_back), "an episode or phase"),
        Key("C <", back(Session.reverse_continue), "to the last breakpoint hit"),
        Key("r home", moving.restart, "to the first phase"),
    ],
    "Look": [
        Key("v", viewing.next_layer, "next layer (V: previous)"),
        Key("V", partial(viewing.next_layer, by=-1)),
        Key("z", viewing.zoom, "maximise the pane"),
        Key("tab", viewing.next_pane, "next pane"),
        Key("shift+tab", partial(viewing.next_pane, by=-1)),
        *(_arrow(name, *by) for name, by in ARROWS.items()),
        Key("escape", viewing.follow_agent, "follow the agent again"),
    ],
    "Debug": [
        Key("b", commands.marking.toggle_breakpoint, "breakpoint on the pick"),
        Key("B", commands.marking.add_breakpoint, "list the breakpoints"),
        Key("w", commands.why.why, "why is this value so?"),
        Key("f", commands.why.follow_bootstrap, "follow the bootstrap back"),
        Key("m", changing.drive, "drive by hand"),
        Key("u", changing.undo, "undo a change by hand"),
    ],
    "Experiment": [
        Key("o", picker.new_run, "world, rule and settings"),
        Key("n", opening.next_seed, "next seed; probes again"),
        Key("s", side_by_side, "side by side"),
        Key("x", over_seeds, "compare over many seeds"),
        Key("e", editor.edit, "edit the world"),
        Key("i", planning.plan, "planning"),
    ],
    "More": [
        Key("l", commands.lessons.learn, "lessons"),
        Key("t", quiz.begin, "test yourself: a quiz"),
        Key("ctrl+p", Debugger.find, "find anything by its name"),
        Key(":", commands.command_line, "command line"),
        Key("? f1", Debugger.show_help, "help"),
        Key("q", COMMANDS["quit"].action, "quit; so does Ctrl+C"),
    ],
}


class Browsing(Mode):
    """The mode beneath all others."""

    def keymap(self) -> list[Key]:
        keys = (key for group in GROUPS.values() for key in group)
        return [key._replace(action=partial(key.action, self.debugger)) for key in keys]

    def hints(self) -> list[Hint]:
        """What is most likely wanted next comes first."""
        workspace = self.debugger.workspace
        ways_back = _if(workspace.options.zoomed, {"z": "all panes"})
        ways_back |= _if(workspace.views[1:], {"s": "one run"})
        return [*(ways_back | self._likely() | ways_back).items(), ("l", "lessons"), ("?", "help")]

    def findable(self) -> Iterator[Findable]:
        from qtui.tui.lessons.script import load_lesson

        debugger = self.debugger
        for group, keys in GROUPS.items():
            for key in keys:
                if key.does and key.names != "ctrl+p":
                    yield Findable(f"{group}: {key.does}", key.label, partial(key.action, debugger))
        for name, command in COMMANDS.items():
            begin = commands.command_line if command.needs_arguments else commands.obey
            run = partial(begin, debugger, f"{name} ")
            yield Findable(f":{name} {command.arguments}", command.does, run)
        for name in viewing.layer_names(debugger):
            show = partial(viewing.show_layer, debugger, name)
            yield Findable(f"Layer: {name}", LAYERS[name].title, show)
        for name in BUILT_IN:
            yield Findable(f"World: {name}", "", partial(opening.open_run, debugger, name))
        for name, rule in ALGORITHMS.items():
            use = partial(opening.use_rule, debugger, name)
            yield Findable(f"Rule: {rule.label}", f"algo={name}", use)
        for name in LESSONS:
            learn = partial(commands.lessons.learn, debugger, name)
            yield Findable(f"Lesson: {name}", load_lesson(name).title, learn)
        for name in themes.THEMES:
            yield Findable(f"Theme: {name}", "", partial(viewing.choose_theme, debugger, name))

    def help_page(self, width: int) -> list[Line]:
        lines = key_tables(GROUPS, width)
        lines += [line(Span("Commands", palette.STRONG), "  Tab completes, and up and down recall")]
        for name, command in COMMANDS.items():
            usage = line(Span(f" :{name} ", palette.KEY), f"{command.arguments:<{21 - len(name)}}")
            lines += paragraph(width, usage, command.does, indent=24)
        known = names_for(plans=self.debugger.view.shown.plans)
        names = f"and, or, not, abs(), in [a, b], and the names {', '.join(known)}"
        lines += [[], [Span("Conditions", palette.STRONG)], *paragraph(width, " ", names, indent=1)]
        signs = [line(" ", sign) for sign in grid.signs(self.debugger.options)]
        return [*lines, [], [Span("Signs", palette.STRONG)], *signs]

    def _likely(self) -> dict[str, str]:
        options, shown = self.debugger.options, self.debugger.view.shown
        new_run = _if(not shown.checked, {"o": "options"})
        continuing = _if(any(shown.breakpoints.values()), {"c": "continue"})
        if options.playing:
            return {"p": "pause", "+": "faster", "-": "slower", "v": "layer", "z": "maximise"}
        if before := shown.snapshot.before:
            onward = "next phase" if before.tick == before.ticks else f"finish the {before.phase}"
            return {"space": "step", "]": onward, "p": "play", "v": "layer"}
        if shown.plans:
            likely = {"space": "backup", "]": "sweep", "backspace": "back", "p": "play"}
            likely |= continuing or {"c": "to the end"}
            likely |= _if(options.picked is not None, {"escape": "follow the sweep"})
            return likely | {"w": "why", "v": "layer"} | new_run | {"q": "quit"}
        if options.picked is not None:
            about_it = {"w": "why this value", "b": "breakpoint"}
            return about_it | {"escape": "follow the agent", "space": "step"}
        if shown.snapshot.step == 0:
            prelude = shown.snapshot.prelude
            likely = {"space": "first step"} | continuing
            likely |= _if(prelude and prelude.trouble, {"n": "probe again"})
            likely |= {"p": "play"} | _if(prelude, {"r": "see how it guessed"})
            return likely | {"q": "quit"} | new_run | {"ctrl+p": "find"}
        likely = {"space": "step", ".": "stage", "]": "episode", "backspace": "back", "p": "play"}
        likely |= continuing | {"v": "layer", "w": "why"} | new_run
        return likely | {"ctrl+p": "find", "z": "maximise", ":": "command", "q": "quit"}


def _if(condition: object, hints: dict[str, str]) -> dict[str, str]:
    return hints if condition else {}
