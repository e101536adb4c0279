"""What the step and the rules work on: plain arrays and numbers, as numba needs them."""

from typing import NamedTuple

from qtui.engine.arrays import Floats, Ints
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.tape import Tape

NONE = -1  # in place of an action or a state


class Agent(NamedTuple):
    # [table, state, action], −inf where unavailable. The agent acts on table 0. Double Q
    # learns in tables 1 and 2, and keeps their mean in table 0.
    q: Floats
    visits: Ints  # [state, action]: how often it was really taken
    update_counts: Ints  # shaped like q, and kept only for a decaying α
    actions: tuple[int, ...]  # a tuple, so that compiled loops know their length
    scores: Floats  # per action: the probabilities or scores of the latest choice
    favourites: Ints  # [state]: the last greedy action. Only a guess, on which no result depends
    numbers: Parameters  # only the numeric ones
    tape: Tape


class Choice(NamedTuple):
    action: int
    explored: bool
    greedy: bool  # an exploring choice may still land on a greedy action
    draw: float  # the uniform number that decided it


class Transition(NamedTuple):
    """One step of experience: all that a rule learns from."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int  # NONE unless the rule commits to it
    terminated: bool
    truncated: bool
    greedy: bool  # whether `action` was greedy when it was chosen
