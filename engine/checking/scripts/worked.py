"""One write as the script made it: its lines, and its sum with numbers for names."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from qtui.engine.checking.evidence import Pieces, Place, Value, Worked
from qtui.engine.checking.scripts.forms import Form, Forms
from qtui.engine.checking.scripts.watched import Store, Watched, nodes_in
from qtui.engine.watching import tape
from qtui.engine.watching.tape import KIND, NUMBER, PARTS, SITE, Node, core

BINDING = {tape.ADD: 0, tape.SUBTRACT: 0, tape.MULTIPLY: 1, tape.DIVIDE: 1, tape.NEGATE: 2}
MOST_SHOWN = 6  # terms of a sum, or options of a max


def worked(
    watched: Watched, forms: Forms, store: Store, before: float, note: str, **terms: Form
) -> Worked:
    """`terms` are the old, next and reward terms. `note` says where the next value was read."""
    roles: dict[int, Any] = {id(t.source): role for role, form in terms.items() for t in form}

    def pieces(node: Node, least: int, opens_variables: bool) -> Iterator[str | Value]:
        """With brackets around what binds less tightly than `least`."""
        inner = forms.behind(node)
        kind, parts, binding = inner[KIND], inner[PARTS], BINDING.get(inner[KIND], -1)
        is_open = node is inner or (opens_variables and forms.depends(node))
        if not (is_open and parts) or id(inner) in roles or kind in (tape.CELL, tape.FUNCTION):
            yield Value(inner[NUMBER], roles.get(id(inner), "other"))
            return
        yield f"{kind}(" if binding < 0 else "(" * (binding < least) + "-" * (kind == tape.NEGATE)
        for index, part in enumerate(parts[:MOST_SHOWN]):
            yield "" if not index else ", " if binding < 0 else f" {kind} "
            yield from pieces(part, max(binding + (index > 0), 0), opens_variables)
        yield " …" * (len(parts) > MOST_SHOWN) + ")" * (binding < least)

    if not isfinite(store.node[NUMBER]):
        return Worked()
    lines: dict[Place, Pieces] = {}
    for node in nodes_in(store.node):
        if node is not (inner := core(node)) and inner[KIND] in BINDING and forms.depends(inner):
            shown = [*pieces(inner, 0, False), " = ", Value(inner[NUMBER])]
            lines.setdefault(watched.place(inner[SITE]), shown)
    for term in terms["next"][:1] if note else ():
        lines.setdefault(watched.place(term.source[SITE]), [Value(term.number, "next"), note])
    change: Pieces = [Value(before, "old"), " → "] if isfinite(before) else []
    lines[watched.place(store.site)] = [*change, Value(store.after)]
    whole = [piece for piece in pieces(store.node, 0, True) if piece != ""]
    return Worked(sorted(lines.items(), key=lambda line: line[0][:2]), whole)
