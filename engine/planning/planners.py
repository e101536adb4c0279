"""The textbook's three ways to plan, which `--algo` names beside the learning rules.

Sutton and Barto, Reinforcement Learning, 2nd edition, chapter 4.
"""

from typing import NamedTuple


class Planner(NamedTuple):
    name: str
    label: str
    uses: tuple[str, ...]  # the only settings that it reads, beside γ


VALUE_ITERATION = Planner("value-iteration", "Value iteration", ("sweep", "theta"))
POLICY_EVALUATION = Planner("policy-evaluation", "Policy evaluation", ("sweep", "theta", "policy"))
POLICY_ITERATION = Planner(
    "policy-iteration", "Policy iteration", ("sweep", "theta", "policy", "ties")
)
PLANNERS = {each.name: each for each in (VALUE_ITERATION, POLICY_EVALUATION, POLICY_ITERATION)}
