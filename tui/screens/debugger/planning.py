"""The key i: planning in the same world, a sweep at a time, while the runs wait aside."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import PLANNERS, POLICY_ITERATION, VALUE_ITERATION, Settings
from qtui.engine.runs.run import timeline_of
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.keys import Hint, Key, hints_of
from qtui.tui.session.session import Move, Session


class Sweeping(Mode):
    def __init__(self, debugger: Debugger) -> None:
        super().__init__(debugger)
        self._aside, self._looked = debugger.workspace.sessions, replace(debugger.options)

    def keymap(self) -> list[Key]:
        move, now = self.debugger.move_each, self.debugger.view.snapshot.settings
        methods = [*PLANNERS, VALUE_ITERATION.name]
        method = replace(now, algo=methods[methods.index(now.algo) + 1])
        place = replace(now, sweep="two-arrays" if now.sweep == "in-place" else "in-place")
        ties = replace(now, ties="keep" if now.ties == "first" else "first")
        return [
            Key("space", partial(move, Session.finish_episode), "sweep"),
            Key("]", partial(move, lambda session: session.goto_named("settled")), "settle"),
            Key("m", partial(self.begin, method), "method"),
            Key("q i" + " escape" * (self.debugger.options.picked is None), self._leave, "close"),
            Key(".", partial(self._one_backup, Session.step), "one backup"),
            Key(",", partial(self._one_backup, Session.step_back)),
            Key("backspace", partial(move, Session.episode_back), "back"),
            Key("o", partial(self.begin, place), place.sweep.replace("-", " ")),
            *[Key("t", partial(self.begin, ties), "ties")] * (now.planner is POLICY_ITERATION),
        ]

    def hints(self) -> list[Hint]:
        own = [*hints_of(self.keymap()), ("c", "to the end"), ("arrows", "pick"), ("?", "help")]
        return self.debugger.usual.hints() if self.debugger.options.playing else own

    async def begin(self, settings: Settings) -> None:
        debugger, world = self.debugger, self.debugger.view.world
        planning = await debugger.app.runner.call(lambda: timeline_of(world, settings))
        await debugger.replace([Session(planning)])
        debugger.workspace.aside, debugger.mode = self._aside, self

    async def _one_backup(self, move: Callable[[Session], Move]) -> None:
        self.debugger.options.pick(None)  # or else the pick's backup would stay on show
        await self.debugger.move_each(move)

    async def _leave(self) -> None:
        await self.debugger.replace(self._aside)
        options, looked = self.debugger.options, self._looked
        options.layer, options.caption = looked.layer, looked.caption
        options.pick(looked.picked, looked.picked_action)


async def plan(debugger: Debugger) -> None:
    view, options = debugger.view, debugger.options
    now, state = view.snapshot.settings, view.centre
    if not view.snapshot.knows_world or math.isnan(now.gamma):
        raise InputError("planning needs the world's table and γ. Give --world and --gamma")
    fresh = Settings(algo=VALUE_ITERATION.name, gamma=now.gamma)
    await Sweeping(debugger).begin(now if now.planner else fresh)
    options.layer = options.caption = None
    options.pick(state if view.world.acting[state] else view.snapshot.state)
