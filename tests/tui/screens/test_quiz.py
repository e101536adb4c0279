import pytest


def test_the_answers_are_hidden_until_given(app):
    quiz = app("seminar").press("t")
    assert "Q(s,a) 2, α 0.5, γ 0.9" in quiz.text and "a3 4, a4 1" in quiz.text
    assert "6.6" not in quiz.text and "4.3" not in quiz.text
    quiz.enter("6.6").enter("4.3")
    assert "both numbers are right" in quiz.text and quiz.header.endswith("quiz 1/1")


@pytest.mark.parametrize(
    ("target", "value", "cause"), [("7", "4.5", "γ is dropped"), ("6.6", "6.6", "α")]
)
def test_a_miss_shows_the_working_and_the_likely_mistake(app, target, value, cause):
    quiz = app("seminar").press("t").enter(target).enter(value)
    assert "= 2 + 0.5 × (6.6 − 2) = 4.3" in quiz.text and quiz.header.endswith("quiz 0/1")
    assert cause in quiz.row("update", "likely:")


def test_the_score_adds_up_over_questions(app):
    quiz = app("seminar").press("t").enter("1").enter("1").press("space").enter("4.7").enter("4.35")
    assert quiz.header.endswith("step 2  quiz 1/2")
    assert quiz.press("t").header.endswith("paused")


def test_what_is_not_a_number_can_be_corrected(app):
    quiz = app("seminar").press("t").enter("6,6")
    assert "6,6" in quiz.foot and "not a number" in quiz.foot
    quiz.press("backspace", "backspace").enter(".6").enter("4.3")
    assert quiz.header.endswith("quiz 1/1")


def test_answers_are_costs_in_a_cost_world(app):
    quiz = app("paper-1 init=200").press("t").enter("201").enter("200.2")  # α is 0.2
    assert quiz.header.endswith("quiz 1/1")


def test_double_q_says_which_table_picks_and_which_values(app):
    quiz = app("seminar algo=double-q").press("t")
    assert "r + γ × Q₂(s′,a*)" in quiz.text and "a* is the best action by Q₁" in quiz.text
    assert quiz.enter("6.6").enter("4.3").header.endswith("quiz 1/1")


def test_a_tie_that_chance_broke_is_given(app):
    assert "the tie went to" in app("cliff algo=double-q").press("t").text


def test_tiny_values_are_given_as_finely_as_they_are_marked(app):
    quiz = app("lake init=0.0000123").press("t")
    assert "Q(s,a) 0.0000123," in quiz.text


def test_rules_of_many_steps_have_no_quiz(app):
    assert "one-step rules" in app("cliff algo=monte-carlo").press("t").foot
