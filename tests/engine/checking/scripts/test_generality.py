"""Names change no verdict, and no change to what is learned is called right."""

import ast
import builtins
import io
import random
import re
import tokenize
from contextlib import redirect_stdout

import pytest
from script_loops import MAZE, RIGHT, verdict_on
from script_plans import PLANS
from script_slips import SLIPS, UNUSUAL
from script_tutorials import SLIPS as TUTORIALS

from qtui.engine.checking.evidence import Result


def sampled(cases, every):
    """All of them under --exhaustive, and otherwise one in so many."""
    marks = [() if index % every == 0 else pytest.mark.exhaustive for index in range(len(cases))]
    return [
        pytest.param(*case[1:], id=case[0], marks=m) for case, m in zip(cases, marks, strict=True)
    ]


SCRIPTS = [(name, source) for name, (source, _) in (RIGHT | PLANS).items()]
SCRIPTS += [*UNUSUAL.items(), *((name, each[0]) for name, each in TUTORIALS.items())]
SCRIPTS += [(f"{name}: {new}", source.replace(old, new)) for source, old, new, name in SLIPS]
LIBRARYS = {*dir(builtins), *dir(dict), *dir(list), *dir(random), "", "np", "pd", "default", "k"}


def renamed(*sources):
    """With every name that they define replaced, so that the same name is the same in all."""
    own = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(node, ast.arg):
            own.add(
                getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", "")
            )
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
    names = {name: f"n{i}" for i, name in enumerate(sorted(own - LIBRARYS)) if name[:2] != "__"}
    for source in sources:
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        text = tokenize.untokenize((kind, names.get(word, word)) for kind, word, *_ in tokens)
        yield re.sub(r"\{(\w+)\}", lambda match: f"{{{names.get(match[1], match[1])}}}", text)


def summary(verdict):
    mistakes = [(mistake.cause, mistake.line) for mistake in verdict.mistakes]
    return verdict.exit_status, verdict.rule, verdict.checks, mistakes


# The world ends a script that wanders: --steps would count the calls of a method named `step`.
COUNTED = MAZE.replace(
    "def moved(state, action):",
    "MOVED = []\n\ndef moved(state, action):\n"
    "    if MOVED.append(0) or len(MOVED) > 600: raise SystemExit",
)


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize("source", sampled(SCRIPTS, every=12))
def test_a_verdict_is_the_same_with_all_names_replaced(source):
    script, maze = renamed(source, COUNTED)
    assert not {"gamma", "Q", "reward", "step"} & set(re.findall(r"\w+", script))
    assert summary(verdict_on(script, None, maze)) == summary(verdict_on(source, None, COUNTED))


STYLES = "lists", "in parts", "a max by hand", "sarsa", "double q", "monte carlo", "expected sarsa"
STYLES += (
    "an agent with a dict of pairs",
    "traces in a loop",
    "n-step sarsa",
    "dyna",
    "no environment",
)
OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add}
ALIKE = "s s2", "a a2", "alpha gamma", "r gamma", "max min", "one other", "x x2", "state next_state"


def mutants(source):
    """Each with one operator, operand or index changed, in a statement that learns."""
    tree, names = ast.parse(source), set(re.findall(r"\w+", source))
    swaps = {a: b for pair in map(str.split, ALIKE) for a, b in (pair, pair[::-1]) if b in names}
    statements = [n for n in ast.walk(tree) if isinstance(n, ast.Assign | ast.AugAssign)]
    learning = re.compile(r"(alpha|gamma|lr|discount) \*|max\(|- (Q|old)")
    inside = {id(n) for s in statements if learning.search(ast.unparse(s)) for n in ast.walk(s)}
    for node in list(ast.walk(tree)):
        changes = []
        if isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in OPERATORS:
            changes.append({"op": OPERATORS[type(node.op)]()})
        if isinstance(node, ast.BinOp):
            changes.append({"op": ast.Mult(), "right": ast.Constant(1)})  # an operand is left out
        if isinstance(node, ast.Name) and node.id in swaps and isinstance(node.ctx, ast.Load):
            changes.append({"id": swaps[node.id]})
        for change in changes if id(node) in inside else ():
            before = dict(vars(node))
            vars(node).update(change)
            yield ast.unparse(tree)
            vars(node).update(before)


def learned(source):
    """The tables that it ends with, or None if it fails or does not end."""
    calls = iter(range(1500))
    scope = {"__name__": "__main__", "tick": lambda: next(calls)}
    maze = MAZE.replace("def moved(state, action):", "def moved(state, action):\n    tick()")
    try:
        with redirect_stdout(io.StringIO()):
            exec(maze + re.sub("from maze .*", "", source), scope)
    except StopIteration:
        return "it never ends"
    except Exception:
        return None
    return repr([scope.get("Q"), scope.get("A"), getattr(scope.get("agent"), "table", None)])


MUTANTS = [
    (f"{style} {number}", RIGHT[style], mutant)
    for style in STYLES
    for number, mutant in enumerate(mutants(RIGHT[style][0]))
]


@pytest.mark.parametrize(("original", "mutant"), sampled(MUTANTS, every=14))
def test_a_change_to_what_is_learned_is_never_called_right(original, mutant):
    source, rule = original
    if learned(mutant) in (None, learned(source)):
        pytest.skip("it fails, or learns the same")
    verdict = verdict_on(mutant, 300, alpha=0.5, gamma=0.9)
    is_right = set(verdict.checks.values()) == {Result.CONFIRMED} and verdict.rule == rule
    assert not (is_right and verdict.run.loop.lambda_ in (None, 0.8)), mutant
