"""What a caption may quote and a claim may compare. Every one is read from the run."""

import inspect
import operator
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.planning.evaluation import evaluate, expected_steps, greedy_policy, start_value
from qtui.engine.planning.solver import Solution, solve
from qtui.engine.runs.events import Decision, Step, Update, best_of
from qtui.engine.runs.snapshot import Snapshot
from qtui.engine.speedup.prelude import Prelude
from qtui.tui.explain.policies import assumed_actions
from qtui.tui.explain.stage import Words
from qtui.tui.numbers import AVERAGED_EPISODES, number
from qtui.tui.session.typed import typed_entry

Fact = float | str
LONGEST_WALK = 1000  # steps, since a greedy policy can loop
WRAPPED_FROM = 60  # characters

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
_COMPARISONS |= {"<": operator.lt, ">": operator.gt}


class Facts:
    """One run's facts, in the units that users see."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.now, self.world, self.words = snapshot, snapshot.world, Words(snapshot.world)

    @property
    def step(self) -> Step:
        if not isinstance(self.now.event, Step):
            raise InputError("no learning step has been taken yet")
        return self.now.event

    @property
    def update(self) -> Update:
        if not self.step.updates:
            raise InputError("this step made no update")
        return self.step.updates[0]

    @property
    def decision(self) -> Decision:
        if not (decision := self.step.decision or self.step.next_decision):
            raise InputError("this step made no choice")
        return decision

    @property
    def prelude(self) -> Prelude:
        if not self.now.prelude:
            raise InputError("this run does not start by probing")
        return self.now.prelude

    @cached_property
    def solution(self) -> Solution:
        return solve(self.world, self.now.settings.gamma)

    def mean(self, measure: int, episodes: int = AVERAGED_EPISODES) -> float:
        if not self.now.episodes.count:
            raise InputError("no episode has finished yet")
        return float(self.now.episodes.latest[-episodes:, measure].mean())

    def greedy_return(self) -> float:
        policy = greedy_policy(self.world, self.now.q)
        return start_value(self.world, evaluate(self.world, policy, self.now.settings.gamma))

    def walk(self, q: np.ndarray) -> float:
        return expected_steps(self.world, greedy_policy(self.world, q), LONGEST_WALK)

    def percent(self, state: int, action: int) -> float:
        visits = self.now.visits[state]
        return float(100 * visits[action] / max(1, visits.sum()))

    def v(self, state: int) -> float:
        return self.world.convert(float(np.nan_to_num(self.now.values(np.array([state]))[0])))


def _value(read: Callable[[Facts], float]) -> Callable[[Facts], float]:
    return lambda facts: facts.world.convert(float(read(facts)))


# Each is given the run's facts, and then the state and the action that its name asks for.
FACTS: dict[str, Callable[..., Fact]] = {
    "step": lambda f: f.now.step,
    "episode": lambda f: f.now.episode,
    "episodes": lambda f: f.now.episodes.count,
    "states": lambda f: f.world.state_count,
    "alpha": lambda f: f.now.settings.alpha,
    "gamma": lambda f: f.now.settings.gamma,
    "level": lambda f: f.decision.level if f.now.recent else f.now.level or 0,
    "draw": lambda f: np.floor(100 * f.decision.draw) / 100,
    "greedy": lambda f: f.words.actions(f.decision.greedy_actions),
    "state": lambda f: f.world.state_name(f.step.state),
    "action": lambda f: f.words.action(f.step.action),
    "reward": _value(lambda f: f.step.reward),
    "next_state": lambda f: f.world.state_name(f.step.next_state),
    "assumed": lambda f: f.words.actions(assumed_actions(f.step, f.update)),
    "next_best": lambda f: f.words.actions(best_of(f.step.next_values[0])),
    "next_value": _value(lambda f: f.update.next_value),
    "target": _value(lambda f: f.update.target),
    "td_error": _value(lambda f: f.update.td_error),
    "q_before": _value(lambda f: f.update.q_before),
    "q_after": _value(lambda f: f.update.q_after),
    "updates": lambda f: len(f.step.updates),
    "changed": lambda f: sum(update.q_after != update.q_before for update in f.step.updates),
    "explored": lambda f: 100 * f.now.explored_share,
    "averaged": lambda f: min(AVERAGED_EPISODES, f.now.episodes.count),
    "mean_return": _value(lambda f: f.mean(RETURN)),
    "mean_steps": lambda f: f.mean(STEPS),
    "last_steps": lambda f: int(f.mean(STEPS, episodes=1)),
    "greedy_return": _value(Facts.greedy_return),
    "greedy_steps": lambda f: f.walk(f.now.q),
    "optimum": _value(lambda f: f.solution.start_value),
    "optimal_steps": lambda f: f.walk(f.solution.q),
    "probes": lambda f: f.now.probes,
    "slips": lambda f: int(np.count_nonzero(f.prelude.probes.met("slip"))),
    "boundaries": lambda f: int(f.prelude.boundaries.max()),
    "stranded": lambda f: f.prelude.stranded,
    "fallback": _value(lambda f: np.min(f.prelude.q[f.prelude.fallbacks], initial=0)),
    "v STATE": Facts.v,
    "visits STATE": lambda f, s: int(f.now.visits[s].sum()),
    "q STATE ACTION": lambda f, s, a: f.world.convert(float(f.now.q[s, a])),
    "exact STATE ACTION": lambda f, s, a: f.world.convert(float(f.solution.q[s, a])),
    "taken STATE ACTION": lambda f, s, a: int(f.now.visits[s, a]),
    "percent STATE ACTION": Facts.percent,
}
PLANNING_FACTS: dict[str, Callable[..., Fact]] = {
    **{name: FACTS[name] for name in ("step", "states", "gamma", "optimum", "optimal_steps")},
    **{name: FACTS[name] for name in ("v STATE", "q STATE ACTION", "exact STATE ACTION")},
    "sweep": FACTS["episode"],
    "sweeps": FACTS["episodes"],
    "state": lambda f: f.world.state_name(f.now.state),
    "change": lambda f: f.now.plan.changes[-1] if f.now.plan and f.now.plan.changes else 0,
}


def fact(text: str, sides: Sequence[Facts]) -> Fact:
    """`target`, `q A left`; with `b.` in front, of the second of two runs."""
    text = " ".join(text.split())
    name, _, entry = text.removeprefix("b.").partition(" ")
    if text.startswith("b.") and len(sides) < 2:
        raise InputError(f"{text}: there is no second run. Give the stop a versus")
    facts = sides[text.startswith("b.")]
    known = PLANNING_FACTS if facts.now.plan else FACTS
    if not entry and name in known:
        return known[name](facts)
    if entry and (read := known.get(f"{name} STATE")):
        return read(facts, typed_entry(facts.world, entry)[0])
    if entry and (read := known.get(f"{name} STATE ACTION")):
        state, action = typed_entry(facts.world, entry)
        if action is None:
            raise InputError(f"write {name} STATE ACTION, not {name} {entry}")
        return read(facts, state, action)
    raise unknown("fact", text, known)


def filled(caption: str, sides: Sequence[Facts]) -> list[str]:
    """The caption's pieces: its own words and the facts in its braces, turn about."""
    pieces = [""]
    for index, part in enumerate(re.split(r"(\{\{|\}\}|\{[^{}]*\})", _unwrapped(caption))):
        if index % 2 == 0:
            pieces[-1] += part
        elif part in ("{{", "}}"):
            pieces[-1] += part[0]
        else:
            pieces += [_shown(part[1:-1], sides), ""]
    return pieces


def _shown(name: str, sides: Sequence[Facts]) -> str:
    try:
        value = fact(name, sides)
    except InputError as error:
        raise InputError(f"{error} (For plain braces, write {{{{ and }}}}.)") from None
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else number(value)


def _unwrapped(caption: str) -> str:
    """Line breaks stay, but for those that only wrap a long line in the middle of a sentence."""
    lines = [line.rstrip() for line in inspect.cleandoc(caption).splitlines()] or [""]
    text = lines[0]
    for above, line in pairwise(lines):
        word = re.match(r"(?!\s*([-*•]|\d+[.)]) )\s*(\{.*?\}|\S+)", line)  # but no list's mark
        had_no_room = word and len(above) + len(word[2]) >= WRAPPED_FROM
        goes_on = had_no_room and above[-1:] not in ".:!?"
        text += f" {line.lstrip()}" if goes_on else f"\n{line}"
    return text


def holds(claim: str, sides: Sequence[Facts]) -> bool:
    """A claim compares two things, each a fact, a number or a 'name'."""
    parts = re.split(f"({'|'.join(_COMPARISONS)})", claim.replace("−", "-"))
    if len(parts) != 3:
        raise InputError(f"the claim {claim!r} must be one comparison, such as target < q_before")

    def side(text: str) -> Fact:
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|'.*'", text):
            return text[1:-1] if text[0] == "'" else float(text)
        found = fact(text, sides)
        return found if isinstance(found, str) else round(found, 9)

    left, right = side(parts[0].strip()), side(parts[2].strip())
    if isinstance(left, str) != isinstance(right, str):
        raise InputError(f"the claim {claim!r} compares a name with a number")
    return bool(_COMPARISONS[parts[1]](left, right))
