"""All that the panes of one session read: its latest moment, and how the user is looking at it."""

from collections.abc import Callable
from dataclasses import dataclass

from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.worlds.world import World
from qtui.tui.explain.stage import Words
from qtui.tui.session.exact import LARGE, Exact, Judge
from qtui.tui.session.moment import Moment


@dataclass
class Look:
    """Shared by scenes that are side by side."""

    layer: str | None = None  # None for the one that suits the phase
    picked: int | None = None  # a state; None to follow the agent
    picked_action: int | None = None
    focus: str = "grid"
    zoomed: bool = False
    crowded: bool = False  # whether the grid shares the screen, so that zooming makes room
    ascii_only: bool = False
    playing: bool = False
    wants_exact: bool = False  # whether even a large world is to be solved

    def pick(self, state: int | None, action: int | None = None) -> None:
        self.picked, self.picked_action = state, action


class Scene:
    def __init__(self, moment: Moment, look: Look, on_exact: Callable[[], None]) -> None:
        self.moment, self.look = moment, look
        self.words = Words(self.world)
        self._judge = Judge(on_exact)

    @property
    def snapshot(self) -> Snapshot:
        return self.moment.snapshot

    @property
    def world(self) -> World:
        return self.snapshot.world

    @property
    def exact(self) -> Exact:
        return self._judge.exact

    @property
    def can_be_solved(self) -> bool:
        return self.snapshot.knows_world

    @property
    def is_judged(self) -> bool:
        return self.can_be_solved and (self.world.shape[0] <= LARGE or self.look.wants_exact)

    @property
    def centre(self) -> int:
        """The state to keep in sight."""
        moment = self.moment
        found = getattr(self.snapshot.event, "states", ())  # a boundary's
        places = self.look.picked, moment.agent, *map(int, found[:1]), self.snapshot.state
        return next(state for state in places if state is not None)

    def show(self, moment: Moment) -> None:
        self.moment = moment
        if self.is_judged:
            self._judge.consider(self.snapshot)
