import pytest


def test_earlier_steps_stay_readable_when_it_is_maximised(app):
    seminar = app("seminar", size=(120, 40)).press("space", "space", "tab", "tab", "z")
    assert seminar.pane("update")[1] == "1 s1 a2 → s2, reward +3, Q 2 → 4.3"


def test_no_line_moves_as_the_stages_are_revealed(app):
    cliff = app("cliff algo=sarsa").command("goto 9")
    stages = [[line for line in cliff.press(".").pane("update")[1:] if line] for _ in range(5)]
    assert all(stages[-1][: len(shown)] == shown for shown in stages)


def test_a_short_pane_drops_only_the_remarks_that_it_must(app):
    cliff = app("cliff algo=n-step-sarsa").command("goto 4")
    assert all(cliff.pane("update")) and "s,a is (3,0) up" in cliff.text


@pytest.mark.parametrize(
    ("algo", "steps", "further"),
    [
        ("monte-carlo", 3, ["s2 a3: target 5.6", "s1 a2: target 8.04"]),
        ("sarsa-lambda", 2, ["s1 a2: 4.3 + 0.5 × 0.7 × 0.81 = 4.58"]),
        ("dyna-q planning-steps=2", 1, ["(6.6 − 4.3) = 5.45", "(6.6 − 5.45) = 6.025"]),
    ],
)
def test_further_updates_come_one_by_one_and_then_the_whole_step(app, algo, steps, further):
    seminar = app(f"seminar algo={algo}").command(f"goto {steps}")
    whole = seminar.pane("update")
    seminar.press(*[","] * (len(further) + 1))
    for working in further:
        assert working not in seminar.text
        assert working in seminar.press(".").text
    assert seminar.press(".").pane("update") == whole and seminar.step == steps


def test_a_low_pane_keeps_the_scores_that_decided_a_choice(app):
    cliff = app("cliff explore=ucb").command("goto episode 30").command("goto until explored")
    assert "√(ln n(s)/n(s,a))" in cliff.text
