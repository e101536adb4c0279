"""The moves on a grid, and what people call them."""

import re

from qtui.engine.errors import InputError, unknown

# Each is (rows down, columns right). Clockwise, so that a move's neighbours are its sides.
DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
DIAGONALS = {"up-right": (-1, 1), "down-right": (1, 1), "down-left": (1, -1), "up-left": (-1, -1)}
MOVES = DIRECTIONS | DIAGONALS | {"stay": (0, 0)}
EXIT = "exit"  # the only action of an exit cell

_OTHER_NAMES = {
    "up": "u north n ↑",
    "right": "r east e →",
    "down": "d south s ↓",
    "left": "l west w ←",
    "up-right": "ur northeast ne ↗",
    "down-right": "dr southeast se ↘",
    "down-left": "dl southwest sw ↙",
    "up-left": "ul northwest nw ↖",
    "stay": "stop wait noop",
}
_NAMED = {
    name: move
    for move, others in _OTHER_NAMES.items()
    for name in (move.replace("-", ""), *others.split())
}


def move_named(name: str) -> str | None:
    """The move that a word, a compass point or an arrow stands for."""
    return _NAMED.get(re.sub(r"[-_ ]", "", name.lower()))


def moves_named(names: tuple[str, ...]) -> tuple[str, ...]:
    """Also "kings" for all eight directions, and initials run together: RULD."""
    if len(names) == 1 and re.fullmatch(r"[urdl]{4}|[nesw]{4}", names[0].lower()):
        names = tuple(names[0])
    moves: list[str] = []
    for name in names:
        if name.lower() in ("king", "kings", "king's"):
            moves += [*DIRECTIONS, *DIAGONALS]
        elif move := move_named(name):
            moves.append(move)
        else:
            raise unknown("move", name, [*MOVES, "kings"])
    if len(set(moves)) < len(moves):
        raise InputError("list each move only once")
    return tuple(moves)
