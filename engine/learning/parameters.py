"""The settings that tune a method, each with its range and its meaning, declared once."""

from collections import namedtuple
from dataclasses import dataclass
from typing import Any

from qtui.engine.options import Count, Name, Number, Text, option

SHARE, POSITIVE = Number(0, 1), Number(1e-100, 1e100)


@dataclass(frozen=True)
class Parameters:
    alpha: float = option(0.1, Number(0, 1, above_low=True), "α, the step size", "α")
    alpha_decay: float = option(0.0, SHARE, "ω: make α 1/n^ω for a value's nth update", "ω")
    gamma: float = option(1.0, SHARE, "γ, the discount", "γ")
    epsilon: float = option(0.1, SHARE, "ε, the chance of a random action", "ε")
    epsilon_decay: float = option(0.99, SHARE, "the factor on ε after each episode")
    epsilon_floor: float = option(0.01, SHARE, "the least that ε decays to")
    tau: float = option(1.0, POSITIVE, "τ, the Boltzmann temperature", "τ")
    tau_end: float = option(0.1, POSITIVE, "the temperature that annealing ends at")
    anneal_steps: int = option(100_000, Count(1), "the learning steps that annealing takes")
    sigma: float = option(1.0, Number(0, 1e100), "σ, the noise added to each value", "σ")
    ucb_c: float = option(2.0, Number(0, 1e100), "c, the weight of UCB's bonus", "c")
    n_step: int = option(4, Count(1, 1000), "n, the rewards in an n-step target", "n")
    lambda_: float = option(0.9, SHARE, "λ, how slowly eligibility traces fade", "λ")
    traces: str = option(
        "replacing", Name(("replacing", "accumulating")), "what a second visit does to a trace"
    )
    visits: str = option("first", Name(("first", "every")), "the visits that Monte Carlo counts")
    planning_steps: int = option(5, Count(0, 10_000), "planned updates after each real step")
    kappa: float = option(0.001, Number(0, 1e100), "κ, the weight of Dyna-Q+'s bonus", "κ")
    theta: float = option(0.0001, Number(0, 1e100), "θ, the least change that counts", "θ")
    sweep: str = option(
        "two-arrays", Name(("two-arrays", "in-place")), "whether a sweep reads its own new values"
    )
    policy: str = option("random", Text("RULES"), "the policy to evaluate first: 'A=left; random'")
    ties: str = option("keep", Name(("keep", "first")), "the action that an improved tie takes")
    param: float = option(1.0, Number(), "a number for your own rule, exploration or start")
    probes: int = option(8, Count(1, 10_000), "probes of each state and action")
    fallback_steps: int = option(200, Count(1, 10**9), "L, the steps that a fallback stands for")
    max_steps: int = option(0, Count(0), "steps before an episode is cut off; 0 for no limit")
    seed: int = option(0, Count(0), "the seed of the run's random numbers")

    def numbers(self) -> Any:
        """Its numeric fields in a tuple, which compiled code can read."""
        return Numbers(*(kind(getattr(self, name)) for name, kind in _KINDS.items()))


_KINDS = {name: kind for name, kind in Parameters.__annotations__.items() if kind is not str}
Numbers = namedtuple("Numbers", _KINDS)  # type: ignore[misc]
