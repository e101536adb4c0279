"""Worlds whose tables are too long to type: a few numbers in a file stand for their states."""

import re
from collections import defaultdict
from functools import cache
from itertools import product

from msgspec.structs import replace

from qtui.engine.worlds.definition import Blackjack, Definition, Gambler, NamedOutcome, States

ACE, TEN, BEST, DEALER_STICKS, FIRST_CHOICE = 1, 10, 21, 17, 12
CARDS = {card: (4 if card == TEN else 1) / 13 for card in range(ACE, TEN + 1)}
PAID = {"win": 1.0, "draw": 0.0, "lose": -1.0}

Hand = tuple[int, bool]  # its sum, and whether an ace in it counts 11
Tally = defaultdict[str, float]  # chances, by state


def spelled_out(definition: Definition) -> Definition:
    """The definition with a game's states in place of the game."""
    if definition.gambler:
        states, start = _gambler(definition.gambler)
        # No state offers a stake of 0. It is listed so that each action's number is its stake.
        actions = tuple(map(str, range(definition.gambler.goal // 2 + 1)))
    elif definition.blackjack:
        (states, start), actions = _blackjack(definition.blackjack), ("stick", "hit")
    else:
        return definition
    return replace(
        definition,
        gambler=None,
        blackjack=None,
        states=states,
        start=definition.start or start,
        actions=definition.actions or actions,
    )


def blackjack_state(label: str) -> str | None:
    """The state that Gymnasium calls (sum, dealer's card, usable ace). None if we have no such."""
    if not (found := re.fullmatch(r"\(?(\d\d?),(\d\d?),([01])\)?", label)):
        return label
    total, shown, soft = map(int, found.groups())
    return _state((total, bool(soft)), shown) if FIRST_CHOICE <= total <= BEST else None


def _gambler(game: Gambler) -> tuple[States, dict[str, float]]:
    def bet(capital: int, stake: int) -> tuple[NamedOutcome, ...]:
        return (
            NamedOutcome(str(capital + stake), float(capital + stake == game.goal), game.win),
            NamedOutcome(str(capital - stake), 0.0, 1 - game.win),
        )

    stakes = {capital: min(capital, game.goal - capital) for capital in range(game.goal + 1)}
    states: States = {
        str(capital): {str(stake): bet(capital, stake) for stake in range(1, most + 1)}
        for capital, most in stakes.items()
    }
    return states, {str(capital): 1 / (game.goal - 1) for capital in range(1, game.goal)}


def _blackjack(game: Blackjack) -> tuple[States, dict[str, float]]:
    states: States = {}
    for soft, total, shown in product((False, True), range(FIRST_CHOICE, BEST + 1), CARDS):
        results, hands = Tally(float), Tally(float)
        for dealers, chance in _drawn_to(_plus((0, False), shown), DEALER_STICKS).items():
            won = dealers[0] > BEST or dealers[0] < total
            results["win" if won else "draw" if dealers[0] == total else "lose"] += chance
        for card, chance in CARDS.items():
            hands[_state(_plus((total, soft), card), shown)] += chance
        states[_state((total, soft), shown)] = {
            "stick": _outcomes(results),
            "hit": _outcomes(hands),
        }

    start = Tally(float)
    for first, second, shown in product(CARDS, repeat=3):
        dealt = _plus(_plus((0, False), first), second)
        # A natural looks like any usable 21, so it needs a state of its own.
        natural = game.naturals and dealt[0] == BEST
        for hand, chance in _drawn_to(dealt, FIRST_CHOICE).items():
            state = "natural" if natural else _state(hand, shown)
            start[state] += CARDS[first] * CARDS[second] * CARDS[shown] * chance
    if game.naturals:
        both = 2 * CARDS[ACE] * CARDS[TEN]
        states["natural"] = {"stick": _outcomes({"win": 1 - both, "draw": both})}
    return states | {end: {} for end in PAID}, dict(start)


def _plus(hand: Hand, card: int) -> Hand:
    low = hand[0] - 10 * hand[1] + card
    soft = (hand[1] or card == ACE) and low + 10 <= BEST
    return low + 10 * soft, soft


@cache
def _drawn_to(hand: Hand, least: int) -> dict[Hand, float]:
    """The chance of each hand that drawing up to a sum ends with."""
    if hand[0] >= least:
        return {hand: 1.0}
    ends: dict[Hand, float] = defaultdict(float)
    for card, chance in CARDS.items():
        for end, further in _drawn_to(_plus(hand, card), least).items():
            ends[end] += chance * further
    return ends


def _state(hand: Hand, shown: int) -> str:
    total, soft = hand
    if total > BEST:
        return "lose"
    return f"{'soft' if soft else 'hard'} {total} vs {'A' if shown == ACE else shown}"


def _outcomes(chances: dict[str, float]) -> tuple[NamedOutcome, ...]:
    return tuple(NamedOutcome(to, PAID.get(to, 0.0), min(p, 1.0)) for to, p in chances.items())
