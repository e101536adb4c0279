"""Read the printed equations as a student would, and do the arithmetic exactly."""

import ast
import math
import operator
import re
from fractions import Fraction

import numpy as np
import pytest
from generated import table_world

from qtui import Run, load_world
from qtui.engine.learning.rules import RULES
from qtui.engine.worlds.load import BUILT_IN

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
EQUATION = re.compile(rf"(?<=[=:ot] )({NUMBER} [+*] [-+*()\d.e ]+) ([=≈]) ({NUMBER})")
SIGNS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def by_hand(text):
    def value(node):
        if isinstance(node, ast.BinOp):
            return SIGNS[type(node.op)](value(node.left), value(node.right))
        return Fraction(text[node.col_offset : node.end_col_offset])

    return value(ast.parse(text, mode="eval").body)


def adds_up(left, right):
    """Whether the left side rounds to the digits on the right, with halves away from zero."""
    digits, _, exponent = right.partition("e")
    unit = Fraction(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return (
        math.floor(abs(by_hand(left)) / unit + Fraction(1, 2)) * unit == abs(Fraction(right))
        and by_hand(left) * Fraction(right) >= 0
    )


def check(stories):
    """Every equation adds up and states the update's true result. Returns the share of ≈."""
    signs = []
    for step, story in stories:
        text = story.replace("−", "-").replace("×", "*")
        equations = EQUATION.findall(text)
        assert len(equations) >= min(4, len(step.updates)), story
        for left, sign, right in equations:
            assert sign == "≈" or adds_up(left, right), story
            largest = max(abs(float(each)) for each in re.findall(NUMBER, left))
            assert abs(by_hand(left) - Fraction(right)) <= 0.01 * largest, story
            signs.append(sign)
        if step.updates:
            after = re.search(rf"(?m)^ += .* [=≈] ({NUMBER})$", text)[1]
            true = abs(step.updates[0].q_after)
            assert abs(float(after)) == pytest.approx(true, rel=0.005, abs=0.0051), story
        moved = re.search(
            rf"\* \(({NUMBER} - \(?{NUMBER}\)?)\) = .*\n +.*TD error ({NUMBER})", text
        )
        if moved:
            assert adds_up(*moved.groups()), story
    return signs.count("≈") / len(signs)


@pytest.mark.parametrize("steps", [40, pytest.param(1500, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("algo", RULES)
def test_equations_add_up_in_every_world(told, algo, steps):
    runs = [Run(name, algo=algo, max_steps=15) for name in BUILT_IN]
    for run in runs:
        run.train(steps=steps)
    assert check(story for run in runs for story in told(run, steps)) < 0.02


@pytest.mark.parametrize(
    "options",
    [
        {"algo": "sarsa-lambda", "lambda_": 1, "gamma": 1},
        {"algo": "q-lambda", "traces": "accumulating", "lambda_": 0.1},
        {"algo": "expected-sarsa", "explore": "boltzmann"},
        {"alpha_decay": 0.7, "gamma": 0.99999},
        {"init": "probed"},
        {"init": 1e7},
    ],
)
def test_equations_add_up_under_awkward_settings(told, rough, options):
    assert check(told(Run(rough, **options), 150)) < 0.02


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
def test_equations_hold_at_extreme_scales(told, scale):
    world = table_world({(0, 0): [(0.7, 0, 1.2345 * scale), (0.3, 1, -3 * scale, True)]})
    stories = list(told(Run(world, alpha=0.1, gamma=0.9), 60))
    check(stories)
    assert all(" + 0.1 × " in story and len(story) < 600 for _, story in stories)


def test_a_half_is_never_rounded_down(told):
    _, story = list(told(Run("seminar"), 4))[-1]
    assert "3 + 0.9 × 4.35 = 6.915" in story


@pytest.mark.parametrize("algo", ["q", "expected-sarsa", "double-q", "n-step-sarsa", "q-lambda"])
@pytest.mark.parametrize("explore", ["epsilon", "boltzmann", "ucb"])
def test_values_that_have_overflowed_can_still_be_explained(told, algo, explore):
    extremes = np.random.default_rng(0).choice([-1.7e308, 1.7e308], (12, 4))
    run = Run(load_world("four-by-three"), q=extremes, algo=algo, explore=explore)
    assert any("∞" in story for _, story in list(told(run, 80)))
