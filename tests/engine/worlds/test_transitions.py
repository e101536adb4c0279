import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world_facts import dynamics, start_value

from qtui.engine.errors import InputError

HEADER = "state,action,next_state,probability,reward\n"
ROWS = "low,wait,high,1,-1\nhigh,sell,sold,0.5,9\nhigh,sell,low,0.5,0\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        ROWS,
        "idstatefrom,idaction,idstateto,probability,reward\n" + ROWS,
        "Shop\n\nFrom;Action;To;Prob.;Reward\n" + ROWS.replace(",", ";").replace(".", ","),
        "s a s' r p\nlow wait high -1 100%\nhigh sell sold 9 1/2\nhigh sell low 0 1/2",
        's,a,s′,"T(s,a,s′)","R(s,a,s′)"\n' + ROWS,
        HEADER + ROWS + "sold,wait,sold,1,0\nsold,sell,sold,1,0\n",
        HEADER + ROWS + "low,wait,low,0,5\nlow,sell,low,0,0\n",
    ],
)
def test_one_list_in_many_spellings(load_text, text):
    world = load_text(text, "shop.csv")
    assert (world.state_names, world.action_names) == (("low", "high", "sold"), ("wait", "sell"))
    assert dynamics(world, 1, 1) == {(2, 9, True): 0.5, (0, 0, False): 0.5}
    assert start_value(world) == pytest.approx(7)  # high = 4.5 + (high − 1) / 2


def test_numbered_states_and_actions_keep_their_numbers(load_text):
    world = load_text("state,action,next,cost,done\n10,1,2.0,3,no\n2,0,2,4,TRUE\n", start="10")
    assert (world.state_names, world.action_names) == (("2", "10"), ("0", "1"))
    assert world.costs and start_value(world) == -7


def test_options_choose_the_start_and_the_order_of_actions(load_text):
    world = load_text(HEADER + ROWS, start="high", actions="sell,wait")
    assert world.action_names == ("sell", "wait") and start_value(world) == pytest.approx(8)
    cells = "State,Action,Next_State,Probability\n(0 0),R,(0 1),1\n(0 1),R,(0 2),1\n"
    assert load_text(cells, start="0,1").starts.tolist() == [0, 1, 0]


def test_a_world_with_no_end_is_discounted(load_text):
    assert start_value(load_text(HEADER + "a,x,a,1,1")) == pytest.approx(100)


def test_lines_that_start_with_a_keyword(load_text):
    text = "numStates 2\nend 1\ntransition 0 0 1 1.0 0.5\ntransition 0 0 0 0.0 0.5\ndiscount  0.5"
    world = load_text(text)
    assert start_value(world) == pytest.approx(0.5 / (1 - 0.25))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,x,b,0.9,0", "line 2: state 'a', action 'x': the probabilities sum to 0.9"),
        (HEADER + "a,x,b,2,0", "line 2: the probability must be from 0 to 1, not '2'"),
        (HEADER + "a,x,b,1,lots", "line 2: the reward must be a finite number"),
        (HEADER + "a,x,,1,0", "line 2: the next state is empty"),
        (HEADER + ROWS + "a,x,b", "line 5: 3 fields"),
        (HEADER + ROWS.replace("wait,high", "wait,High"), "line 2: 'High' has no rows. Did you"),
        (HEADER, "no transition leads anywhere"),
        ("state,action,next,probability,payoff\na,x,b,1,3", "unknown column 'payoff'"),
        ("state,action,value\n0,0,1", "no column for the next state"),
        ("a,x,b,0.2,0.7\na,x,c,0.8,0.3", "which column is the reward?"),
    ],
)
def test_a_fault_is_named_with_its_line(load_text, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_text(text)


FIELDS = st.sampled_from(["a", "b", "0", "1", "0.5", "", "1/0", "nan", '"', "1e999", "-2"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(FIELDS, min_size=4, max_size=6).map(",".join), max_size=4))
def test_any_list_is_loaded_or_refused(load_text, rows):
    with contextlib.suppress(InputError):
        world = load_text(HEADER + "\n".join(rows))
        assert world.acting[world.live].all()
