"""Right scripts in the manners of well-known tutorials, with one slip planted in each."""

import pytest
from script_loops import debugged
from script_tutorials import CHASE, COURSE, NEGAMAX, SLIPS


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize("name", SLIPS)
def test_it_passes_and_its_slip_is_found(name):
    source, right, wrong = SLIPS[name]
    found = debugged(source)
    assert (found["ok"], found["rule"], found["gamma"]) == (True, "q", 0.9)
    line = source[: source.index(right)].count("\n") + 1
    assert debugged(source.replace(right, wrong))["line"] == line


def test_a_skipped_last_step_is_found_with_no_flag_to_mark_it():
    source = COURSE.replace("  agent.update(", "  if nextState not in ENDS: agent.update(")
    assert debugged(source)["cause"] == "last-update-skipped"


def test_an_end_that_is_not_told_apart_bootstraps_from_a_random_starting_value():
    source = CHASE.replace(
        "if reward != -1:\n            new_q", "if reward == 25:\n            new_q"
    )
    assert debugged(source)["cause"] == "bootstrap-past-terminal"


def test_taking_off_the_opponents_value_is_no_slip():
    assert debugged(NEGAMAX)["line"] is None
