"""The places in the user's source that are watched."""

from __future__ import annotations

import ast
from typing import Any

from . import messages
from .outbox import Outbox

READ, ARITHMETIC, CALL, STORE, STEP = "read", "arithmetic", "call", "store", "step"


class Site:
    """`detail` depends on the kind.

    read, store: how the keys are meant (see `tables`).
    arithmetic: its tree, such as ("+", 0, ("*", 1, 2)), whose numbers index `parts`.
    call: what the function does (see `spellings`).
    step: whether it is named `step`, and the names that its results are given.
    """

    def __init__(self, number: int, kind: str, file: str, node: ast.AST, statement: int) -> None:
        self.number, self.kind, self.file, self.node = number, kind, file, node
        self.statement = statement
        self.name = ""  # of the container that is read or stored to
        self.detail: Any = None
        self.parts: list[ast.expr] = []
        self.adds = isinstance(node, ast.AugAssign)
        self.read_back = self  # for a store, the site that stands for reading its cell
        self.told = False

    def tell(self, outbox: Outbox) -> None:
        if not self.told:
            self.told = True
            outbox.send(messages.SITE, self.number, self.described())

    def described(self) -> tuple[Any, ...]:
        parts = tuple(ast.unparse(part) for part in self.parts)
        line = getattr(self.node, "lineno", 0)
        return self.kind, self.file, line, ast.unparse(self.node), self.name, self.detail, parts


class Switches(list[bool]):
    """Whether each statement runs its watched copy."""

    def __reduce__(self) -> tuple[Any, ...]:
        # A function that is pickled whole, to run in another process, finds no hooks there.
        return list, ([False] * len(self),)


class Sites:
    def __init__(self) -> None:
        self.all: list[Site] = []
        self.on = Switches()
        self.table_names: set[str] = set()  # of containers that the source seems to learn in
        self.sure_names: set[str] = set()  # and of those that it surely does
        self.needed: set[int] = set()  # the statements that take steps, or have fed an update
        self.watching = True

    def add(self, kind: str, file: str, node: ast.AST) -> Site:
        """A site in the statement that is being rewritten."""
        if kind == STEP:
            self.needed.add(len(self.on))
        self.all.append(Site(len(self.all), kind, file, node, len(self.on)))
        return self.all[-1]

    def end_statement(self) -> int:
        self.on.append(self.watching)
        return len(self.on) - 1

    def switch_off(self) -> None:
        self.watching, self.on[:] = False, [False] * len(self.on)
