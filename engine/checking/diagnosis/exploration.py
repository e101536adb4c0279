"""The exploration that really happened, over time."""

import numpy as np

from qtui.engine.checking.diagnosis.choices import FEWEST, Choices
from qtui.engine.checking.evidence import Coin, Finding, Role, percent
from qtui.engine.checking.terms import picked

MOSTLY = 0.75  # of the choices: with more of them random, what is learned is hardly used
CLEARLY = 0.3  # a gap between two shares of random choices that is no matter of taste or of luck
GONE = 0.06  # a share of exploring steps that is as good as none
IGNORED = "the agent ignores what it has learned"
INVERTED = "Explore when random() < ε, and take the best action otherwise."


def of_choices(
    choices: Choices, epsilon: float | None, coin: Coin | None, is_script: bool, is_whole: bool
) -> list[Finding | None]:
    """`epsilon` is the one that the user meant. A run that is not whole may yet turn greedy."""
    log, found = choices.log, [_ties(choices)]
    deliberate = log.explored[choices.rows] != 1
    # In a script, the pick of the lowest value is seen for what it is.
    if not is_script and choices.preference < 0 and (deliberate & ~choices.greedy).mean() > 0.2:
        wrong = "highest cost" if log.costs else "lowest value"
        message = (
            f"The agent prefers the action with the {wrong}: only {percent(choices.greedy.mean())} "
            "of its choices are greedy. Are argmin and argmax swapped?"
        )
        failure = "the agent prefers its worst action"
        return [*found, Finding("worst-action-chosen", message, None, failure, Role.GREEDY)]
    # Under ε-greedy, and under no other exploration, some exploring choices are greedy by luck.
    explored = log.explored[choices.rows] == 1
    if choices.greedy[explored].sum() >= (1 - choices.chance[explored]).sum() / 2:
        random = _by_the_coin(coin) if coin else _too_random(choices, epsilon, is_script)
        is_early = not is_whole and random and random.name == "choices-stay-random"
        found += [_gone_before_reward(choices), None if is_early else random]
    return found


def _ties(choices: Choices) -> Finding | None:
    """Only where ties last: one that its own update breaks does no harm."""
    log, leaders, rows = choices.log, choices.leaders, choices.rows
    advice = "Pick among the best at random: rng.choice(np.flatnonzero(Q[s] == Q[s].max()))."
    if len(log.actions) == 1 and len(log) >= FEWEST and not log.changed(0.0).any():
        message = f"Only one action is ever taken, as when ties always go the same way. {advice}"
        found = Finding("ties-broken-alike", message, log.first_row, role=Role.GREEDY)
        return None if log.state_values else found
    tied = (leaders.sum(axis=1) > 1) & choices.greedy & (log.explored[rows] != 1)
    ends = log.first_update(np.flatnonzero(log.last_of_episode)[log.episode[rows]] + 1)
    later = log.history.values(ends, log.history.cells(0, log.state[rows], choices.action))
    lasting = tied & (later == picked(choices.values, choices.action))
    if lasting.sum() < max(FEWEST, len(tied) / 5):
        return None
    fair = (1 / leaders[lasting].sum(axis=1)).mean()
    last = leaders.shape[1] - 1 - leaders[:, ::-1].argmax(axis=1)
    for which, action in (("first", leaders.argmax(axis=1)), ("last", last)):
        share = (choices.action == action)[lasting].mean()
        if share - fair > max((1 - fair) / 2, 2.5 / np.sqrt(lasting.sum())):
            ties = f"{percent(share)} of tied choices went to the {which} action"
            message = f"Ties are always broken the same way: {ties}. {advice}"
            row = log.first_row + int(rows[lasting][0])
            return Finding("ties-broken-alike", message, row, role=Role.GREEDY)
    return None


def _gone_before_reward(choices: Choices) -> Finding | None:
    """Until the first reward, exploring is all that the agent has."""
    log = choices.log
    first = int((log.reward != 0).argmax()) if log.reward.any() else len(log)
    knows_epsilon = not np.isnan(log.epsilon[:first]).all()
    rows, explores = np.arange(first), (log.epsilon if knows_epsilon else log.explored)[:first]
    if np.isnan(explores).all():  # then exploring is straying from what np.argmax would pick
        rows = choices.rows[choices.rows < first]
        explores = (choices.action != choices.leaders.argmax(axis=1))[: len(rows)] * 1.0
    if len(rows) < 3 * FEWEST:
        return None
    mean = np.convolve(np.nan_to_num(explores), np.full(FEWEST, 1 / FEWEST), "valid")
    late = float(np.nanmean(explores[-len(rows) // 3 :]))
    if mean[0] < (0.1 if knows_epsilon else 0.3) or late > GONE or mean[0] < 5 * late:
        return None
    row = int(rows[(mean <= GONE).argmax()])
    reward = f"the first came at {log.row_name(first)}"
    gone = f"Exploration was all but gone by episode {log.episode[row] + 1:,}, before any reward"
    advice = "Decay ε more slowly, once an episode, and give it a floor."
    message = f"{gone}: {reward if first < len(log) else 'none ever came'}. {advice}"
    return Finding("epsilon-gone-before-reward", message, log.first_row + row, role=Role.EPSILON)


def _by_the_coin(coin: Coin) -> Finding | None:
    """The script's own comparison tells a large ε from an inverted test."""
    first, last = (min(max(each, 0), 1) for each in coin[:2])
    if not coin.explores_below:
        first, last = 1 - first, 1 - last  # some write the chance of being greedy, and rightly
    if last >= MOSTLY and not coin.explores_below:
        message = (
            f"The ε test is inverted: a draw below {coin.last:.3g} takes the best action, so "
            f"{percent(last)} of the late choices are random. {INVERTED}"
        )
        return Finding("epsilon-inverted", message, None, "the ε test is inverted", Role.CHOICE)
    if last >= MOSTLY:
        message = (
            f"ε is {'still ' * (first > last)}{last:.3g} at the end, so {percent(last)} of the "
            "choices are random, and what is learned is hardly used. Lower ε, or let it fall."
        )
        return Finding("choices-stay-random", message, None, IGNORED * (last == 1), Role.EPSILON)
    return None


def _too_random(choices: Choices, epsilon: float | None, is_script: bool) -> Finding | None:
    """From the actions alone, which cannot tell a constant ε of 0.9 from 0.1 inverted."""
    early, middle, late = map(choices.randomness, thirds := choices.thirds)
    if np.isnan(late):
        return None
    noise, overall = 2 / np.sqrt(len(thirds[0])), choices.randomness(np.concatenate(thirds))
    meant = choices.log.epsilon[choices.rows[thirds[2]]].mean() if epsilon is None else epsilon
    is_unmeant, rises = bool(abs(late - meant) > CLEARLY), bool(late > early + CLEARLY + noise)
    shares = f"{percent(early)} of the early choices, {percent(middle)} of the middle ones and "
    shares += f"{percent(late)} of the late ones are random"
    shares += f", though ε is {meant:.2g}" * is_unmeant
    inverted = rises or (MOSTLY <= overall < 0.98 - noise and late > early - noise)
    if not np.isnan(meant):
        inverted &= abs(late - (1 - meant)) < CLEARLY / 2 and is_unmeant
    is_sure = rises or is_unmeant  # a script's inverted test would have shown as its coin
    if inverted and choices.strays_blindly and (is_sure or not is_script):
        doubt = "The ε test may be" if is_sure else "Either ε is that large, or its test is"
        message = f"About {shares}. {doubt} inverted. {INVERTED}"
        return Finding("epsilon-inverted", message, None, IGNORED * is_sure, Role.CHOICE)
    if late - noise >= MOSTLY and not abs(late - meant) <= CLEARLY / 2:
        advice = "so what is learned is hardly used. Does ε fall, and is the new ε assigned?"
        message = f"Choices stay random: about {shares}, {advice}"
        return Finding("choices-stay-random", message, None, IGNORED * is_unmeant, Role.EPSILON)
    return None
