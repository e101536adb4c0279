def choose(app, name):
    for _ in range(25):
        if app.chosen.startswith(name):
            return app
        app.press("down")
    raise AssertionError(f"{name} cannot be chosen:\n{app.text}")


def test_the_world_the_rule_and_a_number_are_changed(app):
    picker = choose(app().press("o", "=").enter("cliff"), "Rule").press("right")
    choose(picker, "Step size").enter("0.25").press("enter")
    assert "cliff · SARSA · ε-greedy 0.1 · α 0.25" in picker.header


def test_only_the_settings_in_use_are_offered(app):
    picker = app("cliff").press("o")
    assert "Temperature" not in picker.text and "Hole reward" not in picker.text
    choose(picker, "Exploration").press("=").enter("boltzmann")
    assert picker.row("menu", "Temperature τ") and "ε" not in picker.text


def test_arrows_step_through_round_numbers_and_stop_at_the_limit(app):
    picker = choose(app("cliff").press("o"), "Step size")
    assert picker.press("right").chosen == "Step size α 0.7"
    assert picker.press(*["left"] * 12).chosen == "Step size α 0.001"


def test_a_bad_value_is_refused_and_cancelling_keeps_the_run(app):
    picker = choose(app("cliff").press("space", "o"), "Discount").enter("2")
    assert "at most 1" in picker.foot and picker.chosen == "Discount γ 1"
    assert picker.press("q").step == 1


def test_slip_and_rewards_change_the_world_and_its_preview(app):
    picker = choose(app(size=(120, 40)).press("o"), "Slip").enter("0")
    choose(picker, "Goal reward").enter("37")
    assert "37" in " ".join(picker.pane("preview"))
    world = picker.press("enter").run.world
    outcome = world.outcomes[world.find_state("(0,4)"), world.find_action("right"), 0]
    assert (outcome["probability"], outcome["reward"]) == (1, 37)


def test_choices_outlive_a_refusal(app):
    picker = choose(app().press("o"), "Starting values").press("=").enter("gone.csv").press("enter")
    assert "gone.csv: cannot read it" in picker.prose and "Starting values gone.csv" in picker.menu


def test_choices_outlive_declining_to_leave_the_run(app):
    picker = choose(app("cliff").command("mark").press("o"), "Step size").enter("0.25")
    assert picker.press("enter", "n").menu.count("Step size α 0.25")


def test_the_form_can_be_filled_in_with_the_mouse(app):
    picker = app("cliff").press("o")
    picker.click(*picker.find("Q-learning")).click(*picker.find("Q-learning"))
    picker.click(*picker.find("SARSA")).click(*picker.find("SARSA"))
    assert picker.chosen == "Rule SARSA" and "--algo sarsa" in picker.text
    picker.click(*picker.find("side by side"))
    assert [run.settings.algo for run in picker.runs] == ["q", "sarsa"]
