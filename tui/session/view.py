"""All that the panes of one run read: the step on show, and how the user wants it shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from qtui.engine.convergence.trend import Trend
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.worlds.world import World
from qtui.tui.drawing.paints import Display
from qtui.tui.explain.stage import Words
from qtui.tui.session.run_options import side_names
from qtui.tui.session.shown import ShownStep
from qtui.tui.session.side_by_side import LETTERS
from qtui.tui.session.solving import LARGE, BackgroundSolver, Exact, judge
from qtui.tui.text import Line, Span, charset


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
    def __init__(
        self, shown: ShownStep, options: ViewOptions, on_exact: Callable[[], None] = lambda: None
    ) -> None:
        self.shown, self.options = shown, options
        self.sides: Sequence[RunView] = [self]  # the views on the screen, this one among them
        self.letter = ""  # A or B, when side by side
        self.label = ""  # what sets it apart from the other side
        self._solver = BackgroundSolver(on_exact)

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
    def exact(self) -> Exact:
        return self._solver.exact

    @property
    def awaits_exact(self) -> bool:
        return self._solver.is_busy

    @property
    def can_be_solved(self) -> bool:
        return self.snapshot.knows_world

    @property
    def is_judged(self) -> bool:
        return self.can_be_solved and (self.world.shape[0] <= LARGE or self.options.wants_exact)

    @property
    def centre(self) -> int:
        """The state to keep in sight."""
        found = getattr(self.snapshot.event, "states", ())  # a boundary's
        places = self.options.picked, self.shown.agent, *map(int, found[:1]), self.snapshot.state
        return next(state for state in places if state is not None)

    def solve_now(self) -> None:
        """With no event loop to wait in."""
        self._solver.exact = judge(self.snapshot, Trend())

    def solve_soon(self) -> None:
        if self.is_judged:
            self._solver.consider(self.snapshot)


def views_of(
    steps: Sequence[ShownStep], options: ViewOptions, on_exact: Callable[[], None]
) -> list[RunView]:
    """One view, or two that know of each other."""
    views = [RunView(shown, options, on_exact) for shown in steps]
    labels = side_names([view.snapshot.settings for view in views])
    for view, letter, label in zip(views, LETTERS, labels, strict=False):
        view.sides, view.letter, view.label = views, letter if len(views) > 1 else "", label
    return views
