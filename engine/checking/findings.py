"""Why right updates may still learn nothing: what the agent did, as against what it computed."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.evidence import Evidence, Method, Rows
from qtui.engine.checking.terms import best, picked, worst
from qtui.engine.learning.agent import NONE

SAMPLE = 200_000  # values read
FEWEST = 40  # choices on which to judge a habit


class Finding(NamedTuple):
    name: str  # stable, for scripts
    message: str
    row: int | None = None  # from 1


class ActionSample:
    """A sample of the actions taken, beside the values that they were chosen from.

    Only the actions that a state is seen to offer count, unless `untaken` ones are asked for.
    """

    def __init__(
        self, evidence: Evidence, method: Method, among: Bools, *, untaken: bool = False
    ) -> None:
        log, rows = evidence.log, np.flatnonzero(among)
        rows = rows[:: len(rows) * len(log.actions) // SAMPLE + 1]
        values, taken = Rows(evidence, rows).acted_on(method), log.visits > 0
        doubted = ~taken & (log.setup is None)
        if not (untaken and _alike(taken)):
            values = np.where(doubted[log.state[rows]], -np.inf, values)
        known = ~np.isnan(values).any(axis=1) & ((values > -np.inf).sum(axis=1) > 1)
        self.rows, self.values = rows[known], values[known]
        self.action, self.leaders = log.action[self.rows], self.values == best(self.values)[:, None]
        self.greedy: Bools = picked(self.leaders, self.action) == 1
        # How often a uniformly random action would not be greedy.
        self.chance: Floats = 1 - self.leaders.sum(axis=1) / (self.values > -np.inf).sum(axis=1)

    def randomness(self, part: Bools | Ints | slice = slice(None)) -> float:
        """The ε that would stray from the greedy action as often, or NaN with few choices."""
        expected = self.chance[part].sum()
        return float((~self.greedy[part]).sum() / expected) if expected >= FEWEST else np.nan

    @cached_property
    def preference(self) -> int:
        """1 if the agent clearly picks high values, −1 if low ones, else 0."""
        lowest = self.values == worst(self.values)[:, None]
        offered, lead = (self.values > -np.inf).sum(axis=1), 0.0
        for side, sign in ((self.leaders, 1), (lowest, -1)):
            lead += sign * (picked(side, self.action) - side.sum(axis=1) / offered).sum()
        clear = abs(lead) > 4 * np.sqrt((self.chance > 0).sum())
        return int(np.sign(lead)) if clear else 0


def _alike(taken: Bools) -> bool:
    """Whether states seem to offer the same actions: some action is taken in several."""
    return bool((taken.sum(axis=0) > 1).any() or taken.any(axis=1).sum() == 1)


def behaviour(
    evidence: Evidence, method: Method, training: Bools, epsilon: float | None, *, replayed: bool
) -> Iterator[Finding]:
    """A table that is only `replayed` cannot tell which actions were greedy."""
    among_all = ActionSample(evidence, method, training, untaken=True)
    choices = ActionSample(evidence, method, training)
    found = [_ties(evidence, among_all)]
    deliberate = evidence.log.explored[choices.rows] != 1
    if not replayed and choices.preference < 0 and (deliberate & ~choices.greedy).mean() > 0.2:
        wrong = "highest cost" if evidence.log.costs else "lowest value"
        message = f"The agent prefers the action with the {wrong}. Are argmin and argmax swapped?"
        found.append(Finding("worst-action-chosen", message))
    elif _tosses_a_coin(evidence, among_all):
        found.append(_exploration_gone(evidence, among_all))
        found.append(_inverted(evidence, choices, among_all, epsilon, replayed))
    return filter(None, found)


def _tosses_a_coin(evidence: Evidence, choices: ActionSample) -> bool:
    """Under ε-greedy, and under no other exploration, some exploring choices are greedy by luck."""
    explored = evidence.log.explored[choices.rows] == 1
    return bool(choices.greedy[explored].sum() >= (1 - choices.chance[explored]).sum() / 2)


def _ties(evidence: Evidence, choices: ActionSample) -> Finding | None:
    """Only where ties last: one that its own update breaks does no harm."""
    log, leaders = evidence.log, choices.leaders
    advice = "Pick among the best at random: rng.choice(np.flatnonzero(Q[s] == Q[s].max()))."
    if len(log.actions) == 1 and len(log) >= FEWEST and not evidence.changed(0.0).any():
        message = f"Only one action is ever taken, as when ties always go the same way. {advice}"
        return Finding("ties-broken-alike", message, 1)
    tied = (leaders.sum(axis=1) > 1) & choices.greedy & (log.explored[choices.rows] != 1)
    lasting = tied & (log.q_after[choices.rows] == picked(choices.values, choices.action))
    if lasting.sum() < max(FEWEST, len(tied) / 5):
        return None
    fair = (1 / leaders[lasting].sum(axis=1)).mean()
    last = leaders.shape[1] - 1 - leaders[:, ::-1].argmax(axis=1)
    for which, habit in (("first", leaders.argmax(axis=1)), ("last", last)):
        share = (choices.action == habit)[lasting].mean()
        if share - fair > max((1 - fair) / 2, 2.5 / np.sqrt(lasting.sum())):
            return Finding(
                "ties-broken-alike",
                f"Ties are always broken the same way: {_percent(share)} of tied choices went to "
                f"the {which} action. {advice}",
                int(choices.rows[lasting][0]) + 1,
            )
    return None


def _exploration_gone(evidence: Evidence, choices: ActionSample) -> Finding | None:
    """Until the first reward, exploring is all that the agent has."""
    log = evidence.log
    first = int((log.reward != 0).argmax()) if log.reward.any() else len(log)
    rows = np.arange(first)
    for column in (log.epsilon, log.explored):
        if not np.isnan(explores := column[:first]).all():
            break
    else:  # straying from the action that np.argmax would pick
        early = choices.rows < first
        rows, explores = (
            choices.rows[early],
            (choices.action != choices.leaders.argmax(axis=1))[early],
        )
    if len(rows) < 3 * FEWEST:
        return None
    mean = np.convolve(np.nan_to_num(explores * 1.0), np.full(FEWEST, 1 / FEWEST), "valid")
    late = float(np.nanmean(explores[-len(rows) // 3 :]))
    if mean[0] < (0.1 if column is log.epsilon else 0.3) or late > 0.06 or mean[0] < 5 * late:
        return None
    row = int(rows[(mean <= 0.06).argmax()])
    reward = f"the first came at row {first + 1:,}" if first < len(log) else "none ever came"
    return Finding(
        "epsilon-gone-before-reward",
        f"Exploration was all but gone by episode {log.episode[row] + 1:,}, before any reward: "
        f"{reward}. Decay ε more slowly, once an episode, and give it a floor.",
        row + 1,
    )


def _inverted(
    evidence: Evidence,
    choices: ActionSample,
    among_all: ActionSample,
    epsilon: float | None,
    replayed: bool,
) -> Finding | None:
    log, telling = evidence.log, np.flatnonzero(choices.chance > 0)
    early, _, late = np.array_split(telling, 3)
    before, after = choices.randomness(early), choices.randomness(late)
    if replayed:
        before, after = (float(part.mean()) for part in np.array_split(log.explored, 2)[:2])
    meant = float(log.epsilon[choices.rows[late]].mean()) if epsilon is None else epsilon
    if np.isnan(meant):
        noise = 2 / np.sqrt(max(1, len(telling) / 3))
        overall = (before + after) / 2
        # Leaving out the untaken actions makes a wholly random agent seem a little greedy.
        at_most = overall if replayed else np.fmax(overall, among_all.randomness())
        inverted = after > before + 0.3 + noise or (
            overall >= 0.75 and at_most < 1 - noise and after > before - noise
        )
    else:
        inverted = abs(after - (1 - meant)) < 0.15 and abs(after - meant) > 0.3
    if not inverted:
        return None
    beside = "" if np.isnan(meant) else f", though ε is {meant:.2g}"
    return Finding(
        "epsilon-inverted",
        f"About {_percent(min(after, 1))} of the late choices are random{beside}, so the ε test "
        "may be inverted. Explore when random() < ε, and be greedy otherwise.",
    )


def episodes(evidence: Evidence, goals: Bools | None) -> Iterator[Finding]:
    log = evidence.log
    for row in np.flatnonzero(log.overran)[:1].tolist():
        end = "terminated" if log.terminated[row] else "was truncated"
        yield Finding(
            "episode-goes-on",
            f"An episode {end} at row {row + 1:,}, and went on without a reset. "
            "Leave the loop when terminated or truncated.",
            row + 1,
        )
    ends = log.terminated | log.unsure_end
    finished = int(log.episode[-1] + (log.terminated | log.truncated)[-1])
    if goals is not None and goals.any():
        reached = bool((ends & goals[log.next_state]).any())
    else:
        reached = bool(ends.any() and log.reward.any())
    if not reached and (finished or not log.reward.any()):
        within = f"{len(log):,} steps" if len(log) > 1 else "1 step"
        paid = "" if log.reward.any() else ", and every reward was 0"
        yield Finding(
            "goal-never-reached",
            f"No goal was reached in {within}{paid}. Explore more, or train for longer.",
        )


def redrawn(evidence: Evidence, method: Method, drawn_again: Bools) -> Iterator[Finding]:
    log = evidence.log
    logged = (log.next_action != NONE) & (log.taken_next != NONE)
    rows = np.flatnonzero(drawn_again | (logged & (log.next_action != log.taken_next)))
    if method.algo == "sarsa" and len(rows) and not log.gap:
        yield Finding(
            "next-action-drawn-twice",
            f"SARSA's next action is drawn twice: at row {rows[0] + 1:,} the target used one, and "
            "the next step took another. Carry it over: state, action = next_state, next_action.",
            int(rows[0]) + 1,
        )


def _percent(share: float) -> str:
    return f"{100 * share:.0f} %"
