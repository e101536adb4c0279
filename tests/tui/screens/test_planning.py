def test_sweeps_work_out_the_picked_states_backup(app):
    planning = app("seminar").press("i", "space", "space")
    # After one sweep V(s2) = 2 and V(s3) = 4.
    assert planning.row("update", "a1") == "a1 1 + 0.9 × 4 = 4.6"
    assert planning.row("update", "a2") == "a2 3 + 0.9 × 2 = 4.8"
    assert planning.press("right").row("update", "a3") == "a3 2 + 0.9 × 4 = 5.6"
    assert planning.press("backspace").row("update", "a3") == "a3 2 + 0.9 × 0 = 2"


def test_it_settles_on_the_cliffs_thirteen_steps(app):
    planning = app("cliff").press("i", "]").until("greedy policy is optimal")
    assert "settled" in planning.header and "−13" in "".join(planning.pane("grid"))
    assert planning.press("r").header.endswith("sweep 0")


def test_the_learner_is_left_alone(app):
    cliff = app("cliff").press("space", "i", "]", *"vvvvv", "q")
    assert cliff.step == 1 and cliff.run.q[36, 0] == -0.5


def test_policy_evaluation_works_out_the_mean_over_the_random_policy(app):
    """Sutton and Barto, figure 4.1."""
    grid = app("four-by-four", size=(120, 40)).press("i", "m", "space", "space")
    assert "policy evaluation" in grid.header
    grid.click(*grid.find("(0,1)", "table"))
    assert "(−2 + (−2) + (−2) + (−1)) / 4 = −1.75; it was −1" in grid.row("update", "V(s)")
    grid.press("space").until("greedy policy is optimal everywhere")
    assert grid.press("]").header.endswith("settled  sweep 173")
    assert "−22" in "".join(grid.pane("grid"))
    assert grid.press("o", "]").header.endswith("settled  sweep 114")


def test_policy_iteration_improves_once_the_values_have_settled(app):
    grid = app("four-by-four", size=(120, 40)).press("i", "m", "m", "]")
    assert "policy 1" in grid.header and "so π is improved" in grid.text
    grid.press("space").until("π is optimal everywhere")
    assert "π changed in 14 states" in grid.text
    assert "π is stable  policy 2" in grid.press("c").header
    assert "settled  policy 2" in grid.press("backspace").header
    assert "π is stable  policy 3" in grid.press("t", "c").header
