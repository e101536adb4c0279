"""All that the panes of one run read: the step on show, its exact answer, and how to show it."""

import asyncio
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import TYPE_CHECKING, NamedTuple

from qtui.engine.convergence.standing import Standing, Trend, standing
from qtui.engine.errors import InputError
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.worlds.world import World
from qtui.tui.drawing.paints import Display
from qtui.tui.explain.stage import Words
from qtui.tui.session.run_options import side_names
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.side_by_side import LETTERS
from qtui.tui.text import Line, Span, charset

if TYPE_CHECKING:
    from qtui.engine.planning.solver import Solution
    from qtui.engine.runs.sweeps import PlanStanding

LARGE = 20_000  # states; a larger world is solved only when the user asks to see Q*
QUIET_SECONDS = 0.2  # wait this long after a key, in case another follows
STALEST_SECONDS = 1.0  # but no longer than this in all
LONGEST_SECONDS = 0.25  # that one snapshot's curve may take, once a newer one is waiting


@dataclass(frozen=True, eq=False)
class Exact:
    solution: "Solution | None" = None
    standing: Standing | None = None  # None before learning
    problem: str = ""  # why there is no solution
    plan: "PlanStanding | None" = None  # in planning, in place of `standing`


def judge(snapshot: Snapshot, trend: Trend, gives_way: Callable[[], bool] = lambda: False) -> Exact:
    if math.isnan(snapshot.settings.gamma):
        return Exact(problem="the log does not show its γ. Give --gamma")
    try:
        solution = trend.target(snapshot.world, snapshot.settings.gamma).solution
    except InputError as error:
        return Exact(problem=str(error))
    if snapshot.plan:
        return Exact(solution, plan=snapshot.plan.standing(solution))
    return Exact(solution, None if snapshot.before else standing(snapshot, trend, gives_way))


class Caption(NamedTuple):
    about: tuple[str, ...]  # which stop of which lesson
    text: Line


@dataclass
class ViewOptions:
    """Shared by views that are side by side."""

    layer: str | None = None  # None for the one that suits the phase
    picked: int | None = None  # a state; None to follow the agent
    picked_action: int | None = None
    focus: str = "grid"  # a pane's name
    zoomed: bool = False
    crowded: bool = False  # whether the grid shares the screen, so that zooming makes room
    playing: bool = False
    status: Span = field(default=Span(""))  # for the header: paused, playing, by hand
    caption: Caption | None = None
    wants_exact: bool = False  # whether even a large world is to be solved
    interactive: bool = True  # false in a slide or a notebook, where keys do nothing
    colours: int = 256  # how many the terminal has: 0, 16, 256 or TRUE_COLOUR
    dark: bool = True  # whether the background is

    @property
    def display(self) -> Display:
        return Display(self.colours, charset.is_ascii, self.dark)

    def pick(self, state: int | None, action: int | None = None) -> None:
        self.picked, self.picked_action = state, action


class RunView:
    def __init__(self, shown: ShownStep, options: ViewOptions) -> None:
        self.shown, self.options = shown, options
        self.sides: Sequence[RunView] = [self]  # the views on the screen, this one among them
        self.letter = ""  # 1 or 2, when side by side
        self.label = ""  # what sets it apart from the other side
        self.exact, self._trend = Exact(), Trend()
        self._judged: Snapshot | None = None  # the one that `exact` is about
        self._is_solving = False

    @property
    def snapshot(self) -> Snapshot:
        return self.shown.snapshot

    @property
    def world(self) -> World:
        return self.snapshot.world

    @property
    def words(self) -> Words:
        return Words(self.world)

    @property
    def awaits_exact(self) -> bool:
        return self.is_judged and self._judged is not self.snapshot

    @property
    def is_judged(self) -> bool:
        is_wanted = self.world.shape[0] <= LARGE or self.options.wants_exact
        return self.snapshot.knows_world and is_wanted

    @property
    def centre(self) -> int:
        """The state to keep in sight."""
        found = getattr(self.snapshot.event, "states", ())  # a boundary's
        places = self.options.picked, self.shown.agent, *map(int, found[:1]), self.snapshot.state
        return next(state for state in places if state is not None)

    def solve_now(self) -> None:
        """With no event loop to wait in."""
        self.exact = judge(self.snapshot, self._trend)

    def solve_soon(self, on_exact: Callable[[], None], may_work: threading.Event) -> None:
        """Bring `exact` up to date on a thread, so that no key waits for it."""
        loop = asyncio.get_running_loop()

        def solve() -> None:
            snapshot = self._snapshot_at_rest()
            may_work.wait()
            deadline = monotonic() + LONGEST_SECONDS

            def gives_way() -> bool:
                may_work.wait()
                return self.snapshot is not snapshot and monotonic() > deadline

            exact = judge(snapshot, self._trend, gives_way)
            with suppress(RuntimeError):  # the app has closed meanwhile
                loop.call_soon_threadsafe(finish, snapshot, exact)

        def finish(snapshot: Snapshot, exact: Exact) -> None:
            self.exact, self._judged, self._is_solving = exact, snapshot, False
            on_exact()

        if self.awaits_exact and not self._is_solving:
            self._is_solving = True
            threading.Thread(target=solve, daemon=True).start()

    def _snapshot_at_rest(self) -> Snapshot:
        deadline, seen = monotonic() + STALEST_SECONDS, None
        while seen is not self.snapshot and monotonic() < deadline:
            seen = self.snapshot
            sleep(QUIET_SECONDS)
        return self.snapshot


def views_of(steps: Sequence[ShownStep], options: ViewOptions) -> list[RunView]:
    """One view, or two that know of each other."""
    views = [RunView(shown, options) for shown in steps]
    labels = side_names([view.snapshot.settings for view in views])
    for view, letter, label in zip(views, LETTERS, labels, strict=False):
        view.sides, view.letter, view.label = views, letter if len(views) > 1 else "", label
    return views
