"""The exploration that really happened, over time."""

import numpy as np

from qtui.engine.checking.diagnosis.choices import FEWEST, Choices
from qtui.engine.checking.diagnosis.finding import Finding, percent
from qtui.engine.checking.terms import picked


def habits(choices: Choices, epsilon: float | None) -> list[Finding | None]:
    """`epsilon` is the one that the user says they meant."""
    log, found = choices.log, [_ties(choices)]
    deliberate = log.explored[choices.rows] != 1
    if choices.preference < 0 and (deliberate & ~choices.greedy).mean() > 0.2:
        wrong = "highest cost" if log.costs else "lowest value"
        message = (
            f"The agent prefers the action with the {wrong}: only {percent(choices.greedy.mean())} "
            "of its choices are greedy. Are argmin and argmax swapped?"
        )
        return [*found, Finding("worst-action-chosen", message)]
    # Under ε-greedy, and under no other exploration, some exploring choices are greedy by luck.
    explored = log.explored[choices.rows] == 1
    if choices.greedy[explored].sum() >= (1 - choices.chance[explored]).sum() / 2:
        found += [_gone_before_reward(choices), _too_random(choices, epsilon)]
    return found


def _ties(choices: Choices) -> Finding | None:
    """Only where ties last: one that its own update breaks does no harm."""
    log, leaders, rows = choices.log, choices.leaders, choices.rows
    advice = "Pick among the best at random: rng.choice(np.flatnonzero(Q[s] == Q[s].max()))."
    if len(log.actions) == 1 and len(log) >= FEWEST and not log.changed(0.0).any():
        message = f"Only one action is ever taken, as when ties always go the same way. {advice}"
        return None if log.state_values else Finding("ties-broken-alike", message, log.first_row)
    tied = (leaders.sum(axis=1) > 1) & choices.greedy & (log.explored[rows] != 1)
    ends = log.first_update(np.flatnonzero(log.last_of_episode)[log.episode[rows]] + 1)
    later = log.history.values(ends, log.history.cells(0, log.state[rows], choices.action))
    lasting = tied & (later == picked(choices.values, choices.action))
    if lasting.sum() < max(FEWEST, len(tied) / 5):
        return None
    fair = (1 / leaders[lasting].sum(axis=1)).mean()
    last = leaders.shape[1] - 1 - leaders[:, ::-1].argmax(axis=1)
    for which, habit in (("first", leaders.argmax(axis=1)), ("last", last)):
        share = (choices.action == habit)[lasting].mean()
        if share - fair > max((1 - fair) / 2, 2.5 / np.sqrt(lasting.sum())):
            return Finding(
                "ties-broken-alike",
                f"Ties are always broken the same way: {percent(share)} of tied choices went to "
                f"the {which} action. {advice}",
                log.first_row + int(rows[lasting][0]),
            )
    return None


def _gone_before_reward(choices: Choices) -> Finding | None:
    """Until the first reward, exploring is all that the agent has."""
    log = choices.log
    first = int((log.reward != 0).argmax()) if log.reward.any() else len(log)
    rows = np.arange(first)
    for column in (log.epsilon, log.explored):
        if not np.isnan(explores := column[:first]).all():
            break
    else:  # straying from the action that np.argmax would pick
        early = choices.rows < first
        rows = choices.rows[early]
        explores = (choices.action != choices.leaders.argmax(axis=1))[early] * 1.0
    if len(rows) < 3 * FEWEST:
        return None
    mean = np.convolve(np.nan_to_num(explores), np.full(FEWEST, 1 / FEWEST), "valid")
    late = float(np.nanmean(explores[-len(rows) // 3 :]))
    if mean[0] < (0.1 if column is log.epsilon else 0.3) or late > 0.06 or mean[0] < 5 * late:
        return None
    row = int(rows[(mean <= 0.06).argmax()])
    reward = f"the first came at row {log.first_row + first:,}"
    return Finding(
        "epsilon-gone-before-reward",
        f"Exploration was all but gone by episode {log.episode[row] + 1:,}, before any reward: "
        f"{reward if first < len(log) else 'none ever came'}. Decay ε more slowly, once an "
        "episode, and give it a floor.",
        log.first_row + row,
    )


def _too_random(choices: Choices, epsilon: float | None) -> Finding | None:
    telling, log = np.flatnonzero(choices.chance > 0), choices.log
    # Under exploring starts, an episode's first action is random on purpose.
    later = telling[choices.rows[telling] != log.episode_starts[log.episode[choices.rows[telling]]]]
    telling = later if len(later) else telling
    thirds = np.array_split(telling, 3)
    early, middle, late = map(choices.randomness, thirds)
    if np.isnan(late):
        return None
    noise = 2 / np.sqrt(len(telling) / 3)
    shares = f"{percent(early)} of the early choices, {percent(middle)} of the middle ones and "
    shares += f"{percent(late)} of the late ones are random"
    meant = choices.log.epsilon[choices.rows[thirds[2]]].mean() if epsilon is None else epsilon
    overall = choices.randomness(telling)
    inverted = late > early + 0.3 + noise or (
        0.75 <= overall < 0.98 - noise and late > early - noise
    )
    if not np.isnan(meant):
        shares += f", though ε is {meant:.2g}" * bool(abs(late - meant) > 0.3)
        inverted &= abs(late - (1 - meant)) < 0.15 and abs(late - meant) > 0.3
    if inverted and choices.strays_blindly:
        advice = "The ε test may be inverted: explore when random() < ε, and be greedy otherwise."
        return Finding("epsilon-inverted", f"About {shares}. {advice}")
    if late - noise >= 0.75 and not abs(late - meant) <= 0.15:
        advice = "so what is learned is hardly used. Does ε fall, and is the new ε assigned?"
        return Finding("choices-stay-random", f"Choices stay random: about {shares}, {advice}")
    return None
