"""Whether the rewards ask for something else than the task does."""

import numpy as np

from qtui.engine.checking.diagnosis.figures import figure, percent
from qtui.engine.checking.diagnosis.model import ShownModel
from qtui.engine.checking.evidence import Finding, Role
from qtui.engine.planning.evaluation import best_success_rate, greedy_policy, success_rate

LONGEST_CYCLE = 8  # states that are listed


def misdirected(model: ShownModel) -> tuple[Finding | None, str | None]:
    """A finding, or a note: a cycle that pays may be the very point of a task with no end."""
    log, world, solution, at_goal = model
    best = greedy_policy(world, np.where(solution.optimal, 0.0, -np.inf))
    cycle, gamma = _paying_cycle(model), f"γ {solution.gamma:.3g}"
    if not at_goal.any():
        if cycle and _going_back_undoes(model):
            advice = "Reward the change in one measure of progress, so that every cycle adds to 0."
            message = f"The rewards pay for a cycle, so the best policy never settles: {cycle}."
            return Finding("rewards-pay-for-a-cycle", f"{message} {advice}", role=Role.STEP), None
        return None, cycle and f"The best policy in the moves seen keeps to a cycle: {cycle}."
    limit = log.step_limit or int(np.bincount(log.episode).max())
    rate, ceiling = success_rate(world, best, limit), best_success_rate(world, limit)
    if ceiling < 0.3 or rate > ceiling / 4 or not log.reward[~at_goal].any():
        return None, None
    evidence = (
        f"In the moves seen, the policy that earns most at {gamma} reaches the goal "
        f"{percent(rate)} of the time, where another could {percent(ceiling)}."
    )
    usual = float(np.median(log.reward[~at_goal]))
    if cycle and usual <= 0:
        message = f"The rewards pay for a cycle: {cycle}. {evidence} Pay for it only once."
        return Finding("rewards-pay-for-a-cycle", message, role=Role.STEP), None
    prize, what = world.convert(float(log.reward[at_goal].mean())), "costs" if log.costs else "pays"
    rates = f"A usual step {what} {figure(world.convert(usual))}, and the goal {figure(prize)}"
    advice = "so going on earns more than arriving. Pay 0 or less for a step"
    if usual <= 0:
        advice = "so another end is the better deal. Make the goal worth more, or raise γ"
    message = f"The rewards pay for avoiding the goal. {evidence} {rates}, {advice}."
    return Finding("rewards-pay-for-avoiding-the-goal", message, role=Role.STEP), None


def _paying_cycle(model: ShownModel) -> str | None:
    """Where the best policy comes to, by its likeliest moves, if that is a cycle that pays."""
    world, path, state = model.world, dict[int, float](), int(model.world.starts.argmax())
    while state not in path:
        outcome = world.outcomes[state, model.solution.q[state].argmax(), 0]
        if outcome["terminated"] or outcome["probability"] < 0.5:
            return None
        path[state], state = float(outcome["reward"]), int(outcome["next_state"])
    cycle = list(path)[list(path).index(state) :]
    if (gain := sum(map(path.__getitem__, cycle))) <= 1e-9:
        return None
    names = [world.state_name(each) for each in (*cycle, state)]
    shown = names if len(cycle) <= LONGEST_CYCLE else [*names[:LONGEST_CYCLE], "…"]
    return f"{' → '.join(shown)} earns {gain:g} each time round"


def _going_back_undoes(model: ShownModel) -> bool:
    """Whether the rewards look like a measure of progress."""
    log = model.log
    moves = log.state.astype(np.int64) * len(log.states) + log.next_state
    moves, first = np.unique(moves, return_index=True)
    back = log.next_state[first].astype(np.int64) * len(log.states) + log.state[first]
    found = moves.searchsorted(back).clip(max=len(moves) - 1)
    both = (moves[found] == back) & (moves != back) & (log.reward[first] != 0)
    undone = log.reward[first] * log.reward[first][found] < 0
    return bool(both.sum() >= 4 and undone[both].mean() >= 0.9)
