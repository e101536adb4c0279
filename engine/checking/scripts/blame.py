"""The line on which a mistake is to be mended. It need not be the one that writes the table."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from qtui.engine.checking.evidence import Place
from qtui.engine.checking.scripts.updates import Update
from qtui.engine.checking.scripts.watched import Watched, nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import DETAIL, KIND, Node, Trail

ARGUMENTS = "Variable", "Attribute", "Read", "Arithmetic", "Site"  # kinds of site in a trail
MAKERS = ast.Call, ast.BinOp, ast.DictComp, ast.ListComp, ast.Dict


def next_cell(update: Update) -> Node:
    """The read of the next value, or of the first of its row."""
    cells = [cell.source for cell in update.cells] or nodes_in(update.ahead[0].source)
    return next((cell for cell in cells if cell[KIND] == tape.CELL), update.ahead[0].source)


def keys(cell: Node) -> Sequence[Trail]:
    return cell[DETAIL][2] if cell[KIND] == tape.CELL else ()


def parting(trails: Sequence[Trail], others: Sequence[Trail], otherwise: int) -> int:
    """One value has been handed on in two ways: the first site on one way that the other lacks."""
    same = ((trail, other) for trail in trails for other in others if trail[0] == other[0])
    return next((s for trail, other in same for s in trail[2:] if s not in other[2:]), otherwise)


def passed_in(watched: Watched, trails: Sequence[Trail], otherwise: int) -> int:
    """Where the loop that takes the steps gives a value to a function."""
    hops = [site for trail in trails[:1] for site in trail[2:]]
    given = [s for s in hops if watched.sites[s].kind in ARGUMENTS and watched.sites[s].loop >= 0]
    return given[-1] if given and watched.sites[otherwise].loop < 0 else otherwise


def assignments(watched: Watched, trail: Trail) -> list[int]:
    return [site for site in trail[2:] if watched.sites[site].kind in ("Assignment", "Change")]


def table_name(watched: Watched, site: int) -> str:
    """As the line that writes the table spells it."""
    file, line, *_ = watched.sites[site]
    found = [target for target, node in _targets(watched, file) if node.lineno == line]
    target = min(found, key=lambda each: isinstance(each, ast.Name), default=None)
    while isinstance(target, ast.Subscript) or getattr(target, "attr", "") in ("loc", "at", "iloc"):
        target = target.value  # type: ignore[union-attr]
    return ast.unparse(target) if target else ""


def made_at(watched: Watched, site: int) -> list[Place]:
    """The lines that make the table which a site writes; or else that site's."""
    name = table_name(watched, site).rpartition(".")[2]
    found = [
        Place.at(file, node.lineno)
        for file in dict.fromkeys([watched.sites[site].file, *watched.execution.sources])
        for target, node in _targets(watched, file)
        if getattr(target, "id", getattr(target, "attr", None)) == name
        and isinstance(node.value, MAKERS)
    ]
    return found or [watched.place(site)]


def _targets(watched: Watched, file: str) -> Iterator[tuple[ast.expr, Any]]:
    with suppress(SyntaxError, ValueError):  # it may be for a later Python than ours
        nodes = ast.walk(ast.parse(watched.execution.sources.get(file, "")))
        assignment = ast.Assign | ast.AugAssign | ast.AnnAssign
        found: list[Any] = [node for node in nodes if isinstance(node, assignment)]
        for node in sorted(found, key=lambda node: node.lineno):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from ((each, node) for each in getattr(target, "elts", [target]))
