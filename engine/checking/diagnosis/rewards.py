"""What the rewards ask for, in the model that a log's steps show."""

from dataclasses import replace

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.evidence import Finding, Role, figure, percent
from qtui.engine.logs.log import Log
from qtui.engine.logs.world import sketched_world
from qtui.engine.planning.evaluation import best_success_rate, greedy_policy, success_rate
from qtui.engine.planning.solver import score_greedy, solve
from qtui.engine.worlds.world import World

MOST_PAIRS = 100_000  # in a model that is solved
HIGHEST_GAMMA = 0.9999  # at 1, a cycle that pays has no value
LONGEST_CYCLE = 8  # states that are listed
WELL_TRIED = 100  # times that a usual pair must have been taken, where outcomes vary
REACHABLE = 0.3  # the best success rate, below which missing the goal is no fault of the rewards


class ShownModel:
    """It offers only the actions that were tried. Solving it may raise InputError."""

    def __init__(self, log: Log, real: World | None, gamma: float) -> None:
        if real and real.goals.any():
            at_goal = log.terminated & real.goals[log.next_state]
        else:  # a goal is then the best paid end, if that pays more than a usual step
            prize = log.reward[log.terminated].max(initial=-np.inf)
            at_goal = log.terminated & (log.reward == prize)
            at_goal &= (at_goal.sum() >= 3) & (prize > np.median(log.reward))
        # Ends get two states of their own, since a state may end one episode well, another badly.
        goal = len(log.states)
        next_state = np.where(at_goal, goal, np.where(log.terminated, goal + 1, log.next_state))
        ended = replace(log, next_state=next_state, states=(*log.states, "(goal)", "(end)"))
        sketch = sketched_world(ended)
        outcomes = sketch.outcomes.copy()
        outcomes["probability"] *= (ended.visits > 0)[..., None]
        outcomes["terminated"] |= ~ended.acted_in[outcomes["next_state"]]
        self._world = replace(sketch, outcomes=outcomes, goals=np.arange(goal + 2) == goal)
        self._solution = solve(self._world, min(gamma, HIGHEST_GAMMA))
        self._log, self._at_goal = log, at_goal

    def misdirected(self) -> Finding | str | None:
        """Only a note, for a cycle that may be the very point of a task with no end."""
        log, world, at_goal, cycle = self._log, self._world, self._at_goal, self._paying_cycle()
        if not at_goal.any():
            if not (cycle and _going_back_undoes(log)):
                return cycle and f"The best policy in the moves seen keeps to a cycle: {cycle}."
            advice = "Reward the change in one measure of progress, so that every cycle adds to 0."
            message = f"The rewards pay for a cycle, so the best policy never settles: {cycle}."
            return Finding("rewards-pay-for-a-cycle", f"{message} {advice}", role=Role.STEP)
        best = greedy_policy(world, np.where(self._solution.optimal, 0.0, -np.inf))
        limit = log.step_limit or int(np.bincount(log.episode).max())
        rate, ceiling = success_rate(world, best, limit), best_success_rate(world, limit)
        if ceiling < REACHABLE or rate > ceiling / 4 or not log.reward[~at_goal].any():
            return None
        evidence = (
            f"In the moves seen, the policy that earns most at γ {self._solution.gamma:.3g} "
            f"reaches the goal {percent(rate)} of the time, where another could {percent(ceiling)}."
        )
        usual, prize = float(np.median(log.reward[~at_goal])), float(log.reward[at_goal].mean())
        if cycle and usual <= 0:
            message = f"The rewards pay for a cycle: {cycle}. {evidence} Pay for it only once."
            return Finding("rewards-pay-for-a-cycle", message, role=Role.STEP)
        step, goal = (figure(world.convert(reward)) for reward in (usual, prize))
        rates = f"A usual step {'costs' if log.costs else 'pays'} {step}, and the goal {goal}"
        advice = "so going on earns more than arriving. Pay 0 or less for a step"
        if usual <= 0:
            advice = "so another end is the better deal. Make the goal worth more, or raise γ"
        message = f"The rewards pay for avoiding the goal. {evidence} {rates}, {advice}."
        return Finding("rewards-pay-for-avoiding-the-goal", message, role=Role.STEP)

    def score(self, q: Floats) -> str | None:
        """Of a table's greedy policy, if the moves seen are enough to go by."""
        world, solution, visits = self._world, self._solution, self._log.visits
        varies = (world.outcomes["probability"][..., 1:] > 0).any()
        if np.median(visits[visits > 0]) < (WELL_TRIED if varies else 2):
            return None
        score = score_greedy(world, np.pad(q, ((0, 2), (0, 0))), solution)
        value, best = (figure(world.convert(v)) for v in (score.value, solution.start_value))
        if score.optimal or value == best:
            return f"Among the moves seen, the greedy policy is the best: its return is {value}."
        scores = f"the greedy policy's return is {value}, and the best is {best}"
        return f"Among the moves seen, {scores}."

    def _paying_cycle(self) -> str | None:
        """Where the best policy comes to, by its likeliest moves, if that is a cycle that pays."""
        world, path, state = self._world, dict[int, float](), int(self._world.starts.argmax())
        while state not in path:
            outcome = world.outcomes[state, self._solution.q[state].argmax(), 0]
            if outcome["terminated"] or outcome["probability"] < 0.5:
                return None
            path[state], state = float(outcome["reward"]), int(outcome["next_state"])
        cycle = list(path)[list(path).index(state) :]
        if (gain := sum(path[each] for each in cycle)) <= 1e-9:
            return None
        names = [world.state_name(each) for each in (*cycle, state)]
        shown = names if len(cycle) <= LONGEST_CYCLE else [*names[:LONGEST_CYCLE], "…"]
        return f"{' → '.join(shown)} earns {gain:g} each time round"


def _going_back_undoes(log: Log) -> bool:
    """Whether the rewards look like a measure of progress, which a step back takes away."""
    _, first = np.unique(log.state + 1j * log.next_state, return_index=True)
    paid = {(log.state[row], log.next_state[row]): log.reward[row] for row in first}
    products = [r * paid[b, a] for (a, b), r in paid.items() if r and a != b and (b, a) in paid]
    return len(products) >= 4 and bool(np.mean(np.less(products, 0)) >= 0.9)
