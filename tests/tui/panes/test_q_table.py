def test_the_updated_the_bootstrapped_and_the_greedy_are_marked(app):
    seminar = app("seminar").press("space")
    assert seminar.styled("table", "reverse") == ["4.30", "4.00"]
    assert seminar.styled("table", "underline") == ["4.00"]
    assert seminar.row("table", "s′").startswith("s′ s2 a3 4.00*")
    assert seminar.row("table", "a4").startswith("a4 1.00 ")


def test_double_q_shows_both_tables_and_updates_one(app):
    seminar = app("seminar algo=double-q").press("space")
    assert seminar.pane("table")[1] == "state action Q₁ Q₂ Q true Q"
    assert seminar.row("table", "a2").startswith("a2 4.30 2.00 3.15*")
    cliff = app("cliff algo=double-q")
    assert cliff.row("table", "s (3,0)").startswith("s (3,0) Q₁") and cliff.row("table", "Q₂")


def test_exact_values_show_beside_the_pick(app):
    cliff = app("cliff").press("up").until("−13.0*")
    # Up starts the 13 steps; right falls first; down and left waste a step.
    assert cliff.row("table", "true Q") == "true Q −13.0* −113 −14.0 −14.0"


def test_exact_values_follow_a_change_of_gamma(app):
    seminar = (
        app("seminar").command("set gamma 0.5").until("2.00* 5.00*")
    )  # 3 + 0.5 × (2 + 0.5 × 4)
    assert seminar.row("table", "s s1").endswith("3.00")


def test_arrows_and_clicks_pick_entries(app):
    maze = app().press("tab", "down", "down", "right", "w")
    assert "Q of (3,1) right is −9" in maze.text
    maze.press("q").click(*maze.find("−10.00*", "table")).press("w")
    assert "Q of (3,0) up is −10" in maze.text


def test_the_wheel_scrolls_until_the_next_step(app):
    cliff = app("cliff")
    place = cliff.find("(2,9)")
    for _ in range(12):
        cliff.wheel(*place, down=False)
    assert cliff.pane("table")[2].startswith("(0,0)")
    assert cliff.press("space").row("table", "s (3,0)")


def test_while_values_are_still_unset_the_best_known_one_is_marked(app):
    maze = app(size=(120, 40)).command("goto start").command("goto -2")
    assert maze.row("table", "(2,1)") == "(2,1) ? ? ? −8.0*"


def test_only_one_state_is_the_next_state(app):
    dyna = app("dyna-maze algo=prioritized-sweeping alpha=1", size=(200, 55)).command("goto 273")
    assert sum(row.startswith("s′") for row in dyna.pane("table")) == 1
