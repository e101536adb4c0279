"""The breakpoint language, against plain Python over a run's events."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qtui import InputError, Run, load_world
from qtui.engine.runs.conditions import NAMES, parse_condition

STEPS = 150
UP, RIGHT, DOWN, LEFT = range(4)


def hits(run, text):
    condition = parse_condition(text, run.world)
    return [step for part in run.scan(0, STEPS) for step in condition.hits(part).tolist()]


def some(test):
    return lambda step: any(map(test, step.updates))


KNOWN = {
    "reward <= -100": lambda s: s.reward <= -100,
    "reward ≤ −100": lambda s: s.reward <= -100,
    "explored and state == (3,0)": lambda s: s.explored and s.state == 36,
    "state in [(2, 0), 25] or\ntruncated": lambda s: s.state in (24, 25) or s.truncated,
    "action not in [up, 'left']": lambda s: s.action in (RIGHT, DOWN),
    "down == action": lambda s: s.action == DOWN,
    "state == next_state": lambda s: s.state == s.next_state,
    "Slipped == true": lambda s: s.slip != "",
    "not (explored or slipped)": lambda s: not (s.explored or s.slip),
    "episode == 3": lambda s: s.episode == 3,
    "2 < episode_step <= 4": lambda s: s.episode_step in (3, 4),
    "step % 7 == 2 * 3 - 10 / 2": lambda s: s.step % 7 == 1,
    "abs(td_error) > 10": some(lambda u: abs(u.td_error) > 10),
    "td_error != 0 and step < 99": lambda s: s.step < 99 and any(u.td_error for u in s.updates),
    "policy_changed": some(lambda u: u.policy_changed),
    "q_after < q_before and -target > 9": some(lambda u: u.q_after < u.q_before and u.target < -9),
    "updated_state != (3,0) and updated_action == up": some(
        lambda u: u.state != 36 and not u.action
    ),
    "explored or target < -50": lambda s: s.explored or any(u.target < -50 for u in s.updates),
}


@pytest.mark.parametrize("algo", ["q", "n-step-sarsa", "monte-carlo", "dyna-q"])
def test_known_answers(algo):
    run = Run(load_world("cliff", slip=0.2), algo=algo, epsilon=0.5, max_steps=20)
    steps = list(run.events(steps=STEPS))
    for text, is_met in KNOWN.items():
        expected = [step.step for step in steps if is_met(step)]
        assert 0 < len(expected) < STEPS and hits(run, text) == expected, text


def test_a_cost_world_is_asked_in_costs_and_by_names(rough):
    run = Run(rough)
    steps = list(run.events(steps=STEPS))
    assert (
        hits(run, "cost == 2")
        == hits(run, "reward == 2")
        == [s.step for s in steps if s.reward == -2]
    )
    assert hits(run, "q_after > 1") == [s.step for s in steps if s.q_after < -1] != []
    assert hits(run, "next_state == home") == hits(run, "terminated") != []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("explored and rewrd < 0", "column 14, at 'rewrd': unknown name.*'reward'.*td_error"),
        ("reward = -100", "column 8, at '=': .*with == to compare"),
        ("reward <", "column 9, at its end"),
        ("", "column 1"),
        ("reward", "should be true or false"),
        ("explored + 1 > 0", "column 1, .*should be a number"),
        ("state == (9,9)", "column 10, .*outside the grid"),
        ("action == 'é' or x", "column 11, .*unknown action"),
        ("action == upp", "Did you mean 'up'"),
        ("state == action", "should be a state"),
        ("__import__('os').getcwd()", "use names, numbers"),
        ("9 ** 9 ** 9 > 0", "use names, numbers"),
        ("(" * 40 + "explored" + " == True)" * 40, "join comparisons with and"),
        ("1 + " * 200 + "1 > 0", "at most 500"),
    ],
)
def test_a_bad_condition_is_pointed_at(text, message):
    with pytest.raises(InputError, match=message):
        parse_condition(text, load_world("cliff"))


ATOMS = st.sampled_from([*NAMES, "0", "1e999", "9" * 400, "up", "(2,5)", "True", "'x'", "[]", "1j"])
SIGNS = ["==", "!=", "<", ">=", "+", "*", "/", "%", "and", "or", "in", "not in", "is", ","]
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner)
        | st.builds(
            str.format, st.sampled_from(["({})", "abs({})", "not {}", "-{}", "[{}]"]), inner
        )
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def short_scan():
    run = Run("cliff", algo="n-step-sarsa")
    return run.world, next(run.scan(0, 8))


@settings(max_examples=300)
@given(text=EXPRESSIONS | st.text(st.characters(), max_size=12))
@example(text="\0")
@example(text="state == \ud800")
@example(text="-" * 490 + "1 > 0")
@example(text="step" + "+1" * 240 + ">0")
def test_any_text_is_a_condition_or_a_one_line_refusal(short_scan, text):
    world, stretch = short_scan
    try:
        condition = parse_condition(text, world)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert set(condition.hits(stretch).tolist()) <= set(range(1, 9))
