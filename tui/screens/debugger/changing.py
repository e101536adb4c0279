"""Changing the run by hand: forcing actions, setting values, driving, and undoing."""

from collections.abc import Callable
from functools import partial

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings
from qtui.engine.options import Number, field_name, parse_options, parsed
from qtui.engine.runs.interventions import Change, Force, Intervention, SetValue
from qtui.engine.worlds.moves import DIRECTIONS
from qtui.tui.explain.interventions import described
from qtui.tui.numbers import counted
from qtui.tui.screens.debugger.screen import Debugger, Mode
from qtui.tui.screens.keys import Hint, Key, hints_of
from qtui.tui.session.session import Move
from qtui.tui.session.typed import split, typed_entry

SYMBOLS = {"α": "alpha", "γ": "gamma", "ε": "epsilon"}


class Driving(Mode):
    """The user chooses each action, and the agent learns from it."""

    def keymap(self) -> list[Key]:
        view = self.debugger.view
        names = view.world.action_names
        arrows = [
            Key(name, partial(self._take, action), "move the agent" * (name == "up"), "arrows")
            for action, name in enumerate(names)
            if name in DIRECTIONS
        ]
        digits = [
            Key(digit, partial(self._take, a), "" if names[a] in DIRECTIONS else names[a])
            for digit, a in zip("1234567890", view.world.offered(view.snapshot.state), strict=False)
        ]
        return [*arrows, *digits, Key("m escape", self.end, "stop driving")]

    def hints(self) -> list[Hint]:
        *moves, stop = hints_of(self.keymap())
        return [*moves, ("space", "let it choose"), ("u", "undo"), stop, ("?", "help")]

    def status(self) -> str:
        return "by hand"

    async def _take(self, action: int) -> None:
        await intervene(self.debugger, lambda step: Force(step, action), then_step=True)


async def drive(debugger: Debugger) -> None:
    session = debugger.workspace.alone()
    await debugger.move(session.goto(session.run.steps))
    debugger.options.pick(None)
    debugger.mode = Driving(debugger)


async def force(debugger: Debugger, text: str) -> None:
    action = debugger.view.world.find_action(" ".join(split(text)))
    await intervene(debugger, lambda step: Force(step, action))


async def set_value(debugger: Debugger, text: str) -> None:
    """`alpha 0.2`, or `q STATE ACTION VALUE`, or `q VALUE` for the picked entry."""
    world, picked = debugger.view.world, (debugger.options.picked, debugger.options.picked_action)
    match split(text.replace("=", " ")):
        case ["q" | "Q", *place, typed]:
            state, action = typed_entry(world, " ".join(place)) if place else picked
            if state is None or action is None:
                raise InputError("pick an entry of the Q-table, or write set q STATE ACTION VALUE")
            value = world.convert(parsed("the value", Number(), typed))
            await intervene(debugger, lambda step: SetValue(step, state, action, value))
        case [spelling, typed]:
            name = field_name(SYMBOLS.get(spelling, spelling))
            number = parse_options(Settings, {name: typed})[name]
            await intervene(debugger, lambda step: Change(step, name, number))
        case _:
            raise InputError("write it like set alpha 0.2, or set q (2,1) up -5")


async def undo(debugger: Debugger) -> None:
    """The steps after the change go with it, so ask first if any of them has a bookmark."""
    session = debugger.workspace.alone()
    run = session.run
    if run.dropped:
        changed_at = run.interventions[-1].step
        if later := [name for name, step in run.bookmarks.items() if step > changed_at]:
            lost = f"{counted(len(later), 'bookmark')} after it ({', '.join(later[:5])})"
            await debugger.confirm(f"Undo the change at step {changed_at:,}, and delete {lost}?")

    def move() -> Move:
        session.revealed = None
        return f"undone: {described((yield from run.undo()), session.words)}"

    await debugger.move(move())


async def intervene(
    debugger: Debugger, at: Callable[[int], Intervention], *, then_step: bool = False
) -> None:
    """Make a change at the present step, asking first if that drops a future."""
    session = debugger.workspace.alone()
    run = session.run

    def move() -> Move:
        run.intervene(at(run.position))
        if then_step:
            return (yield from session.step())
        return f"{described(at(run.position), session.words)}; u undoes it"

    await debugger.move_each(lambda session: session.goto(run.position))  # play may be stopping
    if 0 <= run.position < run.furthest:
        ahead = counted(run.furthest - run.steps, "step")
        await debugger.confirm(f"Drop the {ahead} ahead of this one? (u brings them back)")
    await debugger.move(move())
