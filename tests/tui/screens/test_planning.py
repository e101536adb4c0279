def test_sweeps_work_out_the_picked_states_backup(app):
    planning = app("seminar").press("i", "space", "space")
    # After one sweep V(s2) = 2 and V(s3) = 4.
    assert planning.row("update", "a1") == "a1 1 + 0.9 × 4 = 4.6"
    assert planning.row("update", "a2") == "a2 3 + 0.9 × 2 = 4.8"
    assert planning.press("right").row("update", "a3") == "a3 2 + 0.9 × 4 = 5.6"
    assert planning.press("backspace").row("update", "a3") == "a3 2 + 0.9 × 0 = 2"


def test_it_settles_on_the_cliffs_thirteen_steps(app):
    planning = app("cliff").press("i", "]").until("greedy policy is optimal")
    assert "settled" in planning.header and "−13" in planning.row("grid", "3 ")
    assert planning.press("r").header.endswith("sweep 0")


def test_the_learner_is_left_alone(app):
    cliff = app("cliff").press("space", "i", "]", *"vvvvv", "q")
    assert cliff.step == 1 and cliff.run.q[36, 0] == -0.5
