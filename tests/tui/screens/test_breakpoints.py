from qtui.engine.runs.run import Run


def falls(steps):
    return [step.step for step in Run("cliff").events(steps=steps) if step.reward == -100]


def continued(app):
    return app.press("c").until("paused")


def test_continuing_stops_at_each_fall_and_so_does_going_back(app):
    cliff, expected = app("cliff").command("break reward <= -100"), falls(200)[:3]
    assert [continued(cliff).step for _ in expected] == expected
    assert cliff.foot == f"stopped at step {expected[2]}: reward <= -100"
    assert [cliff.press("C").step for _ in range(3)] == [expected[1], expected[0], expected[0]]
    assert cliff.foot == "no earlier step meets a breakpoint"


def test_an_episode_and_play_stop_at_a_breakpoint_too(app):
    cliff = app("cliff").command("break reward <= -100")
    assert cliff.press("]").step == falls(200)[0]
    assert cliff.press(*"++++++p").until("paused").step == falls(200)[1]


def test_break_on_the_first_fall_step_back_force_another_action_and_go_on(app):
    cliff = continued(app("cliff").command("break reward <= -100"))
    fall = cliff.step
    assert "fell off the cliff" in cliff.text and "0.5 × (−100 − 0) = −50" in cliff.text
    cliff.press("backspace").command("force up").press("y", "space")
    assert cliff.step == fall and "chosen by hand: up" in cliff.text
    assert cliff.run.q[cliff.run.world.find_state("(2,1)"), 2] == 0  # it never went down
    assert continued(cliff).step > fall


def test_b_toggles_a_breakpoint_on_a_clicked_cell(app):
    maze = app()
    maze.click(*maze.cell("(0,2)")).press("b", "escape")
    assert maze.run.breakpoints == {"state == (0,2)": True}
    assert "breakpoint" in "".join(maze.pane("grid"))
    assert "observe  (0,2) →" in continued(maze).text
    assert not maze.command("pick (0,2)").press("b").run.breakpoints


def test_b_on_the_goal_stops_on_entering_it(app):
    maze = continued(app().command("pick 0,5").press("b"))
    assert "→ (0,5)" in maze.text and "the episode ends" in maze.text


def test_b_on_an_entry_stops_at_its_update(app):
    seminar = app("seminar")
    seminar.click(*seminar.find("a5", "table")).press("b", "escape")
    assert "◆3.00" in seminar.text
    assert continued(seminar).step == 3


def test_b_on_a_cell_that_is_never_entered_says_so(app):
    cliff = app("cliff").command("pick (3,4)").press("b")
    assert "never in (3,4)" in cliff.foot and not cliff.run.breakpoints


def test_the_list_toggles_and_deletes(app):
    seminar = app("seminar").command("break step == 2").command("break terminated").press("B")
    assert seminar.menu[:2] == ["on step == 2", "on terminated"]
    assert seminar.press("space").chosen == "off step == 2"
    assert continued(seminar.press("q")).step == 3
    seminar.press("B", "down", "d", "a").enter("explored")
    assert seminar.run.breakpoints == {"step == 2": False, "explored": True}


def test_a_bad_condition_is_pointed_at_with_the_names_allowed(app):
    cliff = app("cliff").command("break explored and rewrad < 0")
    assert "column 14" in cliff.prose and "Did you mean 'reward'" in cliff.prose
    assert "policy_changed" in cliff.prose and not cliff.run.breakpoints


def test_any_key_interrupts_continuing_and_does_nothing_else(app):
    cliff = app("cliff").command("break reward > 0").press("c")
    cliff.until(lambda: cliff.step > 0).press("r")
    assert cliff.step > 0 and cliff.header.endswith("paused")


def test_going_back_needs_a_breakpoint(app):
    assert "no breakpoint is on" in app().press("C").foot
