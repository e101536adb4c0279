"""A user's own log in the debugger. The seminar's second update should give 4.35."""

import pytest


def test_a_log_opens_at_its_first_wrong_update(app, log):
    seminar = app(log("seminar"))
    assert seminar.step == 2 and "the first wrong update" in seminar.text
    assert "wrote 5.35" in seminar.text and "4 + 0.5 × (2 + 0.9 × 3 − 4) = 4.35" in seminar.text
    assert "✕ sum" in seminar.text and "fix " in seminar.text and "Stats" not in seminar.text
    assert "ε" not in seminar.header, "a log does not tell how it explored"
    assert seminar.press("end").command("goto wrong").step == 2


def test_each_row_says_what_the_check_made_of_it(app, log):
    seminar = app(log("seminar"), size=(120, 40)).press("space")
    assert "this update is right" in seminar.text and "fix " not in seminar.text
    assert "Update" in seminar.press("tab", "tab", "tab", "tab").text


@pytest.mark.parametrize("size", [(40, 10), (64, 15), (80, 24), (100, 32), (200, 55)])
def test_the_fix_is_in_sight_at_any_size(app, log, size):
    assert "fix " in app(log("seminar"), size=size).press("tab", "tab").text


def test_a_log_claims_no_behaviour(app, log):
    seminar = app(log("seminar"), size=(120, 40))
    texts = "\n".join([seminar.press("r").text, *(seminar.press("space").text for _ in range(6))])
    assert "ε-greedy" not in texts and "r + γ × max Q" in texts
    assert "o options" not in texts, "it would be refused"


def test_only_the_moves_that_the_log_has_shown_are_drawn(app, log):
    assert sum("─▶" in line for line in app(log("seminar")).pane("grid")) == 1


def test_why_lists_what_the_log_holds(app, log):
    assert app(log("seminar")).press("w").chosen == "2 4 2 3 4.7 5.35 2"


def test_breakpoints_work_and_the_log_ends(app, log):
    seminar = app(log("seminar")).command("break step == 9")
    assert seminar.press("c").until("stopped at step 9").step == 9
    assert seminar.press("c").until("this is the end of the log").step == 40


@pytest.mark.parametrize("key", "mtoens")
def test_what_would_change_a_log_is_refused(app, log, key):
    assert "this is a log" in app(log("seminar")).press(key).foot
