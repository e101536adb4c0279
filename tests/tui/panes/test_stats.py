def test_the_greedy_return_stands_beside_the_training_return_and_the_optimum(app):
    seminar = app("seminar").press("m", "1", "2").command("set q s1 a1 9")
    # The episode paid 1 + 0; greedy is now a1 then a5, worth 1 + 0.9 × 4.
    seminar.until("training return 1 · greedy return 4.6 · optimum 8.04, discounted")
    seminar.command("set q s1 a1 0").until("greedy policy is optimal")
    assert "explored 33 %" in seminar.text


def test_the_td_error_is_a_mean_of_the_latest(app):
    assert "recent |TD error| 2.65" in app("seminar").press("space", "space").text  # 4.6 and 0.7


def test_sarsa_is_said_not_to_aim_at_the_optimum_while_it_explores(app):
    cliff = app("cliff algo=sarsa")
    assert "not aiming at" in cliff.text
    assert "not aiming at" not in cliff.command("set epsilon 0").text


def test_that_remark_is_left_out_sooner_than_cut_short(app):
    windy = app("windy algo=sarsa").press("space").text
    assert "recent |TD error|" in windy and "not aiming at" not in windy


def test_two_sides_name_a_shared_optimum_once(app):
    seminar = app("seminar").command("versus alpha=0.1").until("Stats optimum 8.04")
    assert seminar.text.count("optimum") == 1
    seminar.command("versus gamma=1").until("optimum 9").until("optimum 8.04")  # 3 + 2 + 4


def test_the_plots_come_and_go_with_the_episodes(app):
    seminar = app("seminar epsilon=0").press("]", "]")
    assert "none finished yet" not in seminar.text and "┤" in "".join(seminar.pane("stats"))
    assert seminar.press("r").text.count("none finished yet") == 2


def test_z_maximises_the_pane_with_the_focus(app):
    maze = app()
    maze.click(*maze.find("Stats")).press("z")
    assert maze.lines[1].startswith("─ Stats") and "Grid" not in maze.text
    assert "Grid" in maze.press("z").text
