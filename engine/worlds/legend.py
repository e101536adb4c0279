"""What the symbols of a map stand for. A number may be an exit, as in Berkeley's CS188."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from qtui.engine.errors import InputError, located, unknown
from qtui.engine.worlds.definition import CellReward
from qtui.engine.worlds.layout import FLOOR, GOAL, HOLE, KIND_OF, KINDS, START, SYMBOLS, WALL

Legend = Mapping[str, str]  # from a symbol in a file to one of SYMBOLS, or to NUMBERED_EXIT

NUMBERED_EXIT = "exit"
_NAMEABLE = KINDS | {"exit": NUMBERED_EXIT}

OWN: Legend = {symbol.lower(): symbol for symbol in SYMBOLS} | KINDS
# Symbols that other programs use. One counts only if the map has no other symbol of its kind.
BORROWED: Legend = {
    **dict.fromkeys(("f", "0", "false", "-", "_", " ", ""), FLOOR),
    **dict.fromkeys(("true", *"1w█■"), WALL),
    **dict.fromkeys("*l", HOLE),
    "a": START,
}
# G is ground and S is swamp; trees, water and what is out of bounds all block.
MOVING_AI: Legend = dict.fromkeys(".gs", FLOOR) | dict.fromkeys("@otw", WALL)

_NUMBER = re.compile(r"[-+−]?(\d{1,30}([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def value_of(cell: str) -> float:
    return float(cell.replace("−", "-").replace(",", "."))


@located("--legend")
def parse_legend(entries: Iterable[str]) -> Legend:
    """Each entry is SYMBOL=KIND, or several with commas between them."""
    legend = {}
    for entry in entries:
        for pair in re.split(r"(?<=\w)[,;] ?(?=.[^=]*=)", entry):
            symbol, _, kind = pair.rpartition("=")
            if not symbol:
                raise InputError(f"must look like SYMBOL=KIND, not {pair!r}")
            if (kind := kind.strip().lower()) not in _NAMEABLE:
                raise unknown("kind of cell", kind, _NAMEABLE)
            if kind == "exit" and not is_number(symbol.strip()):
                raise InputError(f"an exit is written as its reward, and {symbol!r} is no number")
            legend[symbol.strip() or " "] = _NAMEABLE[kind]
    return legend


def named(symbols: Iterable[str], legend: Legend) -> dict[str, str]:
    """The symbols that a legend covers. Letter case matters only if it lists both."""
    folded = {_plain(symbol): kind for symbol, kind in legend.items()}
    return {s: legend.get(s, folded[_plain(s)]) for s in symbols if _plain(s) in folded}


def meanings(counts: Counter[str], legend: Legend, numbers: bool = False) -> dict[str, str]:
    """The kind of each symbol of a map, leaving out those that are unknown or in doubt.

    With `numbers`, a number may be an exit.
    """
    given = named(counts, legend)
    rest = Counter({symbol: count for symbol, count in counts.items() if symbol not in given})
    own, borrowed = named(rest, OWN), named(rest, BORROWED)
    lacks_goal = GOAL not in (given | own).values()
    if lacks_goal and rest["f"] + rest["F"] == 1:  # the finish, where FrozenLake's F is floor
        borrowed["f" if rest["f"] else "F"] = GOAL
    elif lacks_goal and numbers:
        words = {symbol: kind for symbol, kind in borrowed.items() if not is_number(symbol)}
        if exits := _exits(rest, given | own | words, counts.total()):
            own, borrowed = own | exits, words
    rivals = Counter({_plain(symbol): kind for symbol, kind in (own | borrowed).items()}.values())
    return given | own | {symbol: kind for symbol, kind in borrowed.items() if rivals[kind] == 1}


def _exits(counts: Counter[str], others: Legend, cells: int) -> dict[str, str]:
    """The kinds of a map's numbers if they are rewards, and nothing if they may be codes."""
    kinds = {kind for symbol, kind in others.items() if symbol}
    plain = {symbol: _plain(symbol) for symbol in counts if is_number(symbol)}
    zero_is_floor = FLOOR not in kinds and "0" in plain.values()
    if zero_is_floor:  # 0 1 2 3 are as likely floor, wall, start and goal
        are_rewards = any(len(number) > 1 for number in plain.values())
    else:  # 1 alone is a wall, and a number that fills the map is a floor with a cost
        is_filled = FLOOR not in others.values() and any(2 * counts[s] > cells for s in plain)
        are_rewards = not is_filled and (WALL in kinds or not set(plain.values()) <= {"0", "1"})
    if not are_rewards:
        return {}
    doubtful = "1" if zero_is_floor and WALL not in kinds else None
    sure = (symbol for symbol, number in plain.items() if number != doubtful)
    return {s: FLOOR if zero_is_floor and not value_of(s) else NUMBERED_EXIT for s in sure}


def with_exits(
    rows: Sequence[Sequence[str]], costs: bool = False
) -> tuple[tuple[str, ...], tuple[CellReward, ...]]:
    """A number becomes a goal if it is a gain or the best there is, and otherwise a hole."""
    paid = {cell: value_of(cell) for row in rows for cell in set(row) if is_number(cell)}
    gains = {cell: -value if costs else value for cell, value in paid.items()}
    best = max(gains.values())
    kinds = {cell: GOAL if gain > 0 or gain == best else HOLE for cell, gain in gains.items()}
    placed = (((y, x), cell) for y, cells in enumerate(rows) for x, cell in enumerate(cells))
    exits = tuple(CellReward(place, paid[cell]) for place, cell in placed if cell in paid)
    return tuple("".join(kinds.get(cell, cell) for cell in row) for row in rows), exits


def advice(symbol: str, count: int, kinds: Collection[str]) -> str:
    """What to tell the user about a symbol that `meanings` left out. `kinds` are those it found."""
    if not symbol:
        return "this cell is empty. Fill it in, as the other floor cells are"
    shown = symbol if symbol.isalnum() and len(symbol) < 20 else "SYMBOL"
    if is_number(symbol) and NUMBERED_EXIT in kinds:
        return f"{symbol} may be a wall or an exit. Give --legend {symbol}=wall or {symbol}=exit"
    if usual := BORROWED.get(_plain(symbol)):
        doubt = f"{symbol!r} is often a {KIND_OF[usual]}, but this map has another symbol for that"
        return f"{doubt}. Name it with --legend {shown}={KIND_OF[usual]}, or as what it is"
    if is_number(symbol):
        name = f"--legend={symbol}=KIND: floor, wall, start, goal, hole, or exit if it is a reward"
        return f"unknown cell {symbol!r}. Name it with {name}"
    lacking = [KIND_OF[kind] for kind in (START, GOAL) if kind not in kinds and count == 1]
    own, kind = " ".join(SYMBOLS), [*lacking, "wall"][0]
    return f"unknown cell {symbol[:20]!r}. Use {own}, or name it with --legend {shown}={kind}"


def _plain(symbol: str) -> str:
    """In lower case, and a whole number without the decimals that NumPy gives it."""
    whole = re.fullmatch(r"(-?\d+)([.,]0*)?(e\+0+)?", symbol.lower())
    return whole[1] if whole else symbol.lower()
