def choose(app, name):
    while not any(row.startswith(f"▸ {name} ") for row in app.pane("menu")):
        app.press("down")
    return app


def test_the_world_the_rule_and_a_number_are_changed(app):
    picker = app().press("o", "=").enter("cliff").press("down", "right")
    choose(picker, "alpha").enter("0.25").press("enter")
    assert "cliff · SARSA · ε-greedy 0.1 · α 0.25" in picker.header


def test_only_the_settings_in_use_are_offered(app):
    picker = app("cliff").press("o")
    assert " tau " not in picker.text
    choose(picker, "explore").press("=").enter("boltzmann")
    assert " tau " in picker.text and "the chance of a random action" not in picker.text


def test_arrows_step_through_round_numbers_and_stop_at_the_limit(app):
    picker = choose(app("cliff").press("o"), "alpha")
    assert picker.press("right").row("menu", "▸").startswith("▸ alpha 0.7 ")
    assert picker.press(*["left"] * 20).row("menu", "▸").startswith("▸ alpha 0.001 ")


def test_a_bad_value_is_refused_and_cancelling_keeps_the_run(app):
    picker = choose(app("cliff").press("space", "o"), "gamma").enter("2")
    assert "at most 1" in picker.foot and picker.row("menu", "▸").startswith("▸ gamma 1 ")
    assert picker.press("q").step == 1


def test_slip_changes_the_world(app):
    picker = choose(app().press("o"), "slip").enter("0").press("enter")
    assert picker.row("grid", "3 ").startswith("3 [8]")  # 3 up and 5 across


def test_choices_outlive_a_refusal(app):
    picker = choose(app().press("o"), "init").press("=").enter("gone.csv").press("enter")
    assert "gone.csv: cannot read it" in picker.prose and "▸ init" in picker.text


def test_a_second_click_turns_a_row(app):
    picker = app("cliff").press("o")
    picker.click(*picker.find("algo")).click(*picker.find("algo")).press("s")
    assert [run.settings.algo for run in picker.runs] == ["q", "sarsa"]
