"""The behaviour policies: how the agent picks the action that it really takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

from numpy.random import Generator

from qtui.engine.kernel import kernel, rarely
from qtui.engine.learning.agent import Agent, Choice
from qtui.engine.learning.greedy import (
    UNAVAILABLE,
    any_action_from,
    best_action,
    best_value,
    count_from,
    greedy_action,
)
from qtui.engine.learning.parameters import Numbers
from qtui.engine.learning.uniform import uniform

UNDERFLOW = -746.0  # below this, exp and pow give 0, and are slow about it

Choose = Callable[[Agent, int, float, Generator], Choice]  # in a state, at a level
Weigh = Callable[[Agent, int, float], None]  # puts π(·|state) in `agent.scores`


class Choosing(Enum):
    """How a choice is made, and so what its `draw` and `scores` mean."""

    BY_COIN = auto()  # a draw below the level explores
    BY_PROBABILITY = auto()  # the draw falls in one action's share of the scores
    BY_SCORE = auto()  # the highest score wins


@dataclass(frozen=True, eq=False)
class Exploration:
    name: str
    label: str
    symbol: str  # of its level, if it has one
    uses: tuple[str, ...]  # the settings that it reads
    # How much to explore (ε, τ, σ or c) after this many steps and finished episodes.
    level: Callable[[Agent, int, int], float]
    choose: Choose
    weigh: Weigh | None  # None where π has no closed form
    choosing: Choosing
    formulas: tuple[str, str] = ("", "")  # of its scores: in rewards, and in costs
    changes_every_step: bool = False  # or else its level is worked out once an episode


def constant(setting: str) -> Callable[[Agent, int, int], float]:
    """A level that is always the value of a setting."""
    index = Numbers._fields.index(setting)
    return kernel(lambda agent, steps, episodes: agent.numbers[index])


@kernel
def decaying_epsilon(agent: Agent, steps: int, episodes: int) -> float:
    numbers = agent.numbers
    if episodes * (numbers.epsilon_decay - 1) < UNDERFLOW:
        return numbers.epsilon_floor
    decayed = numbers.epsilon * math.pow(numbers.epsilon_decay, float(episodes))
    return max(numbers.epsilon_floor, decayed)


@kernel
def choose_epsilon_greedy(agent: Agent, state: int, epsilon: float, rng: Generator) -> Choice:
    """With probability ε any action, the greedy one included; else the greedy one."""
    values, draw = agent.q[0, state], uniform(rng)
    if rarely(draw < epsilon):
        action = any_action_from(agent, values, UNAVAILABLE, rng)
        return Choice(action, True, is_greedy(agent, state, action), draw)
    return Choice(greedy_action(agent, state, rng), False, True, draw)


@kernel
def weigh_epsilon_greedy(agent: Agent, state: int, epsilon: float) -> None:
    values = agent.q[0, state]
    best = best_value(agent, values)
    by_chance = epsilon / max(1, count_from(agent, values, UNAVAILABLE))
    by_merit = (1 - epsilon) / max(1, count_from(agent, values, best))
    for action in range(len(agent.actions)):
        share = by_chance + by_merit if values[action] == best else by_chance
        agent.scores[action] = share if values[action] > UNAVAILABLE else 0.0


@kernel
def annealed_tau(agent: Agent, steps: int, episodes: int) -> float:
    """Falls geometrically from τ₀ to τ₁, then stays."""
    numbers = agent.numbers
    if steps >= numbers.anneal_steps:
        return numbers.tau_end
    return numbers.tau * math.pow(numbers.tau_end / numbers.tau, steps / numbers.anneal_steps)


@kernel
def weigh_boltzmann(agent: Agent, state: int, tau: float) -> None:
    """softmax(Q/τ). Measuring from the best value keeps exp from overflowing."""
    values, total = agent.q[0, state], 0.0
    best = best_value(agent, values)
    for action in range(len(agent.actions)):
        power = (values[action] - best) / tau
        agent.scores[action] = 0.0 if power < UNDERFLOW else math.exp(power) if power < 0 else 1.0
        total += agent.scores[action]
    for action in range(len(agent.actions)):
        agent.scores[action] /= total


def drawn_by(weigh: Weigh) -> Choose:
    """Choose by the probabilities that `weigh` gives."""

    @kernel
    def choose(agent: Agent, state: int, level: float, rng: Generator) -> Choice:
        weigh(agent, state, level)
        draw, below, chosen = uniform(rng), 0.0, 0
        for action in range(len(agent.actions)):
            if draw >= below and agent.scores[action] > 0:
                chosen = action
            below += agent.scores[action]
        return as_choice(agent, state, chosen, draw)

    return choose


@kernel
def choose_noisy(agent: Agent, state: int, sigma: float, rng: Generator) -> Choice:
    """argmax(Q + σ·N(0,1))."""
    for action in range(len(agent.actions)):
        agent.scores[action] = agent.q[0, state, action] + sigma * rng.standard_normal()
    return as_choice(agent, state, best_action(agent, agent.scores, rng), 0.0)


@kernel
def score_ucb(agent: Agent, state: int, c: float) -> None:
    """Q + c·√(ln n(s) / n(s,a)), which is infinite for an untried action."""
    values, tries, visits = agent.q[0, state], agent.visits[state], 0
    for action in range(len(agent.actions)):
        visits += tries[action]
    log_visits = math.log(max(1, visits))
    for action in range(len(agent.actions)):
        if tries[action] > 0:
            agent.scores[action] = values[action] + c * math.sqrt(log_visits / tries[action])
        else:
            agent.scores[action] = math.inf if values[action] > UNAVAILABLE else UNAVAILABLE


@kernel
def choose_ucb(agent: Agent, state: int, c: float, rng: Generator) -> Choice:
    score_ucb(agent, state, c)
    return as_choice(agent, state, best_action(agent, agent.scores, rng), 0.0)


@kernel
def weigh_ucb(agent: Agent, state: int, c: float) -> None:
    score_ucb(agent, state, c)
    best = best_value(agent, agent.scores)
    share = 1 / max(1, count_from(agent, agent.scores, best))
    for action in range(len(agent.actions)):
        agent.scores[action] = share if agent.scores[action] == best else 0.0


@kernel
def is_greedy(agent: Agent, state: int, action: int) -> bool:
    return bool(agent.q[0, state, action] == best_value(agent, agent.q[0, state]))


@kernel
def as_choice(agent: Agent, state: int, action: int, draw: float) -> Choice:
    """With no coin to say so, a choice explored if it is not greedy."""
    greedy = is_greedy(agent, state, action)
    return Choice(action, not greedy, greedy, draw)


EPSILON_GREEDY = Exploration(
    "epsilon",
    "ε-greedy",
    "ε",
    ("epsilon",),
    constant("epsilon"),
    choose_epsilon_greedy,
    weigh_epsilon_greedy,
    Choosing.BY_COIN,
)
DECAYING = replace(
    EPSILON_GREEDY,
    name="decaying",
    label="decaying ε",
    uses=("epsilon", "epsilon_decay", "epsilon_floor"),
    level=decaying_epsilon,
)
BOLTZMANN = Exploration(
    "boltzmann",
    "Boltzmann",
    "τ",
    ("tau",),
    constant("tau"),
    drawn_by(weigh_boltzmann),
    weigh_boltzmann,
    Choosing.BY_PROBABILITY,
    ("softmax(Q/τ)", "softmax(−Q/τ)"),
)
ANNEALING = replace(
    BOLTZMANN,
    name="annealing",
    label="annealing",
    uses=("tau", "tau_end", "anneal_steps"),
    level=annealed_tau,
    changes_every_step=True,
)
NOISE = Exploration(
    "noise",
    "noisy greedy",
    "σ",
    ("sigma",),
    constant("sigma"),
    choose_noisy,
    None,
    Choosing.BY_SCORE,
    ("Q + σ × N(0,1)", "Q + σ × N(0,1)"),
)
UCB = Exploration(
    "ucb",
    "UCB",
    "c",
    ("ucb_c",),
    constant("ucb_c"),
    choose_ucb,
    weigh_ucb,
    Choosing.BY_SCORE,
    ("Q + c × √(ln n(s)/n(s,a))", "Q − c × √(ln n(s)/n(s,a))"),
)

EXPLORATIONS = {
    each.name: each for each in (EPSILON_GREEDY, DECAYING, BOLTZMANN, ANNEALING, NOISE, UCB)
}
