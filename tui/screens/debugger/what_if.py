"""Changing the run by hand: forcing actions, setting values and settings, driving, undoing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.options import Number, field_name, parse_options
from qtui.engine.runs.interventions import Change, Force, Intervention, SetValue
from qtui.engine.worlds.layout import DIRECTIONS
from qtui.tui.explain.interventions import described
from qtui.tui.numbers import counted
from qtui.tui.session.session import Move, Session
from qtui.tui.session.setups import split, typed_entry

if TYPE_CHECKING:
    from qtui.tui.screens.debugger.screen import Debugger


def intervene(
    debugger: "Debugger", at: Callable[[int], Intervention], *, step: bool = False
) -> None:
    """Make a change at the present step, asking first if that drops a future."""
    run = debugger.alone().run

    def move(session: Session) -> Move:
        yield from session.goto(run.position)
        run.intervene(at(run.position))
        if step:
            return (yield from session.step())
        return f"{described(at(run.position), session.words)}; u undoes it"

    def ask_if_needed() -> None:
        if run.position >= 0 and run.has_future:
            ahead = counted(run.furthest - run.steps, "step")
            debugger.ask(
                f"Drop the {ahead} ahead of this one? (u brings them back)",
                lambda: debugger.act(move),
            )
        else:
            debugger.act(move)

    debugger.act(lambda session: session.goto(run.position), then=ask_if_needed)


def force(debugger: "Debugger", text: str) -> None:
    action = debugger.view.world.find_action(" ".join(split(text)))
    intervene(debugger, lambda step: Force(step, action))


def set_(debugger: "Debugger", text: str) -> None:
    """`alpha 0.2`, or `q STATE ACTION VALUE`, or `q VALUE` for the picked entry."""
    world, options = debugger.view.world, debugger.options
    match split(text.replace("=", " ")):
        case ["q" | "Q", *place, typed]:
            entry = (
                typed_entry(world, " ".join(place))
                if place
                else (options.picked, options.picked_action)
            )
            state, action = entry
            if state is None or action is None:
                raise InputError("pick an entry of the Q-table, or write set q STATE ACTION VALUE")
            try:
                value = world.convert(Number().parse(typed))
            except InputError as error:
                raise InputError(f"the value {error}") from None
            intervene(debugger, lambda step: SetValue(step, state, action, value))
        case [spelling, typed]:
            name = field_name({"α": "alpha", "γ": "gamma", "ε": "epsilon"}.get(spelling, spelling))
            number = parse_options(Settings, {name: typed})[name]
            intervene(debugger, lambda step: Change(step, name, number))
        case _:
            raise InputError("write it like set alpha 0.2, or set q (2,1) up -5")


def undo(debugger: "Debugger") -> None:
    run = debugger.alone().run

    def move(session: Session) -> Move:
        undone = yield from run.undo()
        session.revealed = None
        return f"undone: {described(undone, session.words)}"

    debugger.act(move)


class ByHand:
    """The user chooses each action, and the agent learns from it."""

    name = "by hand"

    def __init__(self, debugger: "Debugger") -> None:
        self._debugger, self._world = debugger, debugger.alone().run.world
        debugger.options.pick(None)
        debugger.act(lambda session: session.goto(max(0, session.timeline.position)))

    def press(self, key: str) -> bool:
        offered, names = self._offered(), self._world.action_names
        if key in DIRECTIONS and key in names:
            action = names.index(key)
        elif key in self._digits():
            action = offered[self._digits().index(key)]
        elif key in ("m", "escape"):
            self._debugger.mode = None
            return True
        else:
            return False
        intervene(self._debugger, lambda step: Force(step, action), step=True)
        return True

    def hints(self) -> list[tuple[str, str]]:
        names = [self._world.action_names[action] for action in self._offered()]
        numbered = [
            (d, name)
            for d, name in zip(self._digits(), names, strict=False)
            if name not in DIRECTIONS
        ]
        arrows = [("arrows", "move the agent")] if DIRECTIONS.keys() & names else []
        return [
            *arrows,
            *numbered,
            ("space", "let it choose"),
            ("u", "undo"),
            ("m", "stop driving"),
        ]

    def _offered(self) -> list[int]:
        return self._world.offered(self._debugger.view.snapshot.state)

    def _digits(self) -> list[str]:
        return list("1234567890")[: len(self._offered())]
