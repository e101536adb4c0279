"""What the watcher tells qtui: events, and the nodes that say where each number came from.

Both are tuples of plain values, which are quick to make and which any Python can unpickle.
"""

from __future__ import annotations

from typing import Any

NAN = float("nan")

Node = tuple[Any, ...]
KIND, SITE, NUMBER, PARTS, DETAIL, MARKS, DEPTH = range(7)  # a node's fields

# Kinds of node. The number is NaN if the value is not one.
PLAIN = "plain"  # a constant, or a value whose origin was not seen
PASSED = "passed"  # its one part, handed on unchanged. Detail: the trail
CELL = "cell"  # read from a container. Detail: root, path, a trail for each key of the path
MANY = "many"  # more of a container than is worth listing. Detail: root, path, count
ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE, MEAN = "+", "-", "*", "/", "negate", "mean"
MAX, MIN, ARGMAX, ARGMIN = PICKS = "max", "min", "argmax", "argmin"
ROUND, WHOLE = "round", "whole"  # to some decimals, and to a whole number
DRAW = "draw"  # a random number. Detail: the least and the most that it could be
FUNCTION = "function"  # any other function of its parts
MEASURES = MAX, MIN, FUNCTION  # what the size of a sweep's change may be, such as a norm

FORGOTTEN = "forgotten"  # the detail of a function whose parts lay too deep to be kept

# A trail is the id of the node that a value began as, that node's site, and the latest sites
# that handed it on: assignments, arguments and returns.
Trail = tuple[int, ...]
LONGEST_TRAIL = 12  # enough for a step's result to pass through a list and two helpers

# Marks, which a node inherits from its parts.
READ = 1  # a container was read
WEIGHED = 2  # something was multiplied or divided
LEARNED = 4  # a container was read into which the script has stored results

# An event is (kind, site, turn, …). A turn is (thread, the innermost loop that is running,
# which of that loop's runs this is). A root is a container's number.
STORE = "store"  # root, path, trails, the number that is there afterwards, the node stored
APPEND = "append"  # root, the path of the list, the node added
CALL = "call"  # which function, arguments, result
PICK = "pick"  # the node of a max or the like over learned values
TEST = "test"  # the two nodes compared
JUMP = "jump"  # "Break" or "Continue"
COPY = "copy"  # a root, and one that it is a copy of, or that it has replaced in a variable
ALIAS = "alias"  # root, two paths that lead to one object
SHUFFLE = "shuffle"  # the root of a row that was reordered in place
WORLD = "world"  # Gymnasium's id, arguments and step limit
GAP = "gap"  # what follows was not watched
FINAL = "final"  # root, {path: number} when the script ended
NO_LOOP = -1
NOT_WATCHED = GAP, 0, (0, NO_LOOP, 0)


def plain(site: int, number: float = NAN) -> Node:
    return PLAIN, site, number, (), None, 0, 0


def made(kind: str, site: int, number: float, parts: tuple[Node, ...], detail: Any = None) -> Node:
    marks, depth = WEIGHED if kind in (MULTIPLY, DIVIDE) else 0, 0
    for part in parts:
        marks |= part[MARKS]
        if part[DEPTH] > depth:
            depth = part[DEPTH]
    return kind, site, number, parts, detail, marks, depth + 1


def passed(node: Node, *sites: int) -> Node:
    if node[KIND] == PASSED:
        parts, trail = node[PARTS], node[DETAIL] + sites
    else:
        parts, trail = (node,), (id(node), node[SITE], *sites)
    if len(trail) > LONGEST_TRAIL:
        trail = trail[:2] + trail[2 - LONGEST_TRAIL :]
    return PASSED, sites[-1], node[NUMBER], parts, trail, node[MARKS], node[DEPTH]


def core(node: Node) -> Node:
    return node[PARTS][0] if node[KIND] == PASSED else node


def trail_of(node: Node) -> Trail:
    return node[DETAIL] if node[KIND] == PASSED else (id(node), node[SITE])
