import numpy as np
import pytest


def test_a_forced_action_is_learned_from(app):
    seminar = app("seminar").command("force a1").press("space")
    assert "chosen by hand: a1" in seminar.text
    assert "= 1 + 0.5 × (3.7 − 1) = 2.35" in seminar.text  # 1 + 0.9 × 3


@pytest.mark.parametrize(
    ("change", "working"),
    [
        ("alpha 0.1", "= 2 + 0.1 × (6.6 − 2) = 2.46"),
        ("γ=0.5", "= 3 + 0.5 × 4 = 5"),
        ("q s2 a4 10", "= 3 + 0.9 × 10 = 12"),
        ("epsilon 1", "explore at random"),
    ],
)
def test_a_change_takes_effect_and_replays(app, change, working):
    seminar = app("seminar").command(f"set {change}").press("space")
    assert working in seminar.text
    assert working in seminar.command("goto 50").press("r", "space").text


def test_a_value_is_typed_as_a_cost_in_a_cost_world(app):
    paper = app("paper-1").command("pick (3, 4) up").command("set q 7.5")
    assert paper.styled("table", "reverse")[-1] == "7.5"
    assert paper.run.q[paper.run.world.find_state("(3,4)"), 0] == 7.5


def test_a_change_in_the_past_asks_first_and_can_be_undone(app):
    cliff = app("cliff").command("goto 40").command("mark late")
    learned = cliff.run.q
    cliff.command("goto 10").command("set alpha 1")
    assert cliff.foot.startswith("Drop the 30 steps ahead")
    assert cliff.press("n").run.furthest == 40 and "α 0.5" in cliff.header
    cliff.command("set alpha 1").press("y")
    assert (cliff.run.furthest, cliff.run.bookmarks) == (10, {}) and "α 1" in cliff.header
    cliff.press("space", "u")
    assert cliff.foot == "undone: alpha is 1 from here on" and cliff.step == 10
    np.testing.assert_array_equal(cliff.command("goto late").run.q, learned)
    assert cliff.press("u").foot == "there is no change to undo"


def test_undo_asks_before_it_deletes_later_bookmarks(app):
    cliff = app("cliff").command("mark early").command("set alpha 1").command("goto 40")
    cliff.command("mark late").press("u")
    assert "at step 0, and delete 1 bookmark after it (late)?" in cliff.prose
    assert cliff.press("n").run.bookmarks == {"early": 0, "late": 40} and "α 1" in cliff.header
    assert cliff.press("u", "y").run.bookmarks == {"early": 0} and "α 0.5" in cliff.header


def test_forcing_replaces_sarsas_committed_action_and_says_so(app):
    seminar = app("seminar algo=sarsa").press("space").command("force a4")
    assert "it replaces a′ = a3; the update that used a′ stands" in seminar.text
    assert "s2 → end" in seminar.press("space").text
    assert seminar.run.q[0, 1] == pytest.approx(4.3)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("force a5", "s1 does not offer a5"),
        ("set alpha 2", "at most 1"),
        ("set tau 2", "would be ignored"),
        ("set seed 2", "unknown mid-run setting"),
        ("set q 3", "pick an entry"),
        ("set q s1 a1 nan", "finite number"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(app, command, cause):
    seminar = app("seminar").command(command)
    assert cause in seminar.prose and not seminar.run.interventions


def test_driving_by_arrows_teaches_the_agent(app):
    cliff = app("cliff").press("m", "up", *["right"] * 11, "down")
    assert cliff.header.endswith("episode 1  step 13  by hand") and "episode ends" in cliff.text
    assert np.nansum(cliff.run.q) == 13 * 0.5 * -1
    assert cliff.press("u").step == 12
    assert cliff.press("m", "up").step == 12  # the arrows pick again


def test_driving_by_numbers_offers_each_states_own_actions(app):
    seminar = app("seminar").press("m")
    assert seminar.foot.startswith("1 a1  2 a2")
    assert seminar.press("1").foot.startswith("1 a5  2 a6")
    assert "chosen by hand: a6" in seminar.press("2").text


def test_driving_from_the_probes_starts_at_learning(app):
    assert app().press("r", "m", "up").step == 1
