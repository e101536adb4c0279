import re

import pytest

from qtui import Run
from qtui.tui.numbers import number
from qtui.tui.session import view

WIDE = 120, 40


def stats(app):
    return " ".join(" ".join(app.pane("stats")).split())


def all_stats(app):
    return stats(app.click(*app.find("Stats")).press("z"))


def test_the_greedy_return_stands_beside_the_optimum_and_both_are_called_discounted(app):
    seminar = app("seminar", size=(200, 55)).press("m", "1", "2").command("set q s1 a1 9")
    seminar.until("greedy moves earn 4.6, optimum 8.04 (discounted)")  # a1 then a5: 1 + 0.9 × 4
    seminar.command("set q s1 a1 0").until("Optimal everywhere")
    assert re.search("correct ━+ 3 of 3 states .*tried ━+─+ 2 of 6", stats(seminar))
    assert "total reward" in all_stats(seminar)  # an episode's plain sum is no discounted return


def test_a_policy_that_is_wrong_off_its_route_is_optimal_from_the_start_only(app):
    seminar = app("seminar").command("set q s3 a6 9").command("set q s2 a4 9")
    seminar.until("1 of 3 states")
    assert "Optimal" not in seminar.text
    grid = app("discount-grid slip=0")
    for pair in ("(3,0) right", "(3,1) right", "(3,2) right", "(3,3) right", "(3,4) up"):
        grid.command(f"set q {pair} 1")
    grid.until("Optimal on its route only")


@pytest.mark.parametrize("size", [(80, 24), WIDE, (200, 55)])
@pytest.mark.parametrize("ascii_only", [False, True])
def test_the_default_maze_is_said_not_to_settle_at_any_size(app, size, ascii_only):
    maze = app(size=size, ascii_only=ascii_only).command("goto 1000")
    maze.until(lambda: re.search("follows each step's luck|Cannot settle", maze.text))
    assert re.search("distance from true Q|error in Q", stats(maze)) and "best move" in stats(maze)
    assert not {"…", "?"} & set(stats(maze))


def test_sarsa_is_said_not_to_aim_at_the_optimum_while_it_explores(app):
    cliff = app("cliff algo=sarsa").command("goto 2000").until("exploring policy")
    cliff.command("set epsilon 0").until(lambda: "exploring policy" not in cliff.text)


def test_two_runs_each_get_a_verdict_and_share_the_plots(app):
    seminar = app("seminar", size=WIDE).command("versus gamma=1")
    seminar.until("optimum 9").until("optimum 8.04")  # 3 + 2 + 4
    assert stats(seminar).count("Optimal everywhere") == 2
    assert stats(seminar.press("space").until("distance")).count("distance from true Q") == 1


def test_the_bias_world_plots_how_often_an_episode_begins_with_left(app):
    bias = app("max-bias epsilon=0").press("m", "1", "1", "2", "2", "2").until("% left")
    bias.until(lambda: "25 %" in stats(bias))  # left once in four episodes


def test_even_two_runs_on_a_small_screen_each_show_that_curve(app):
    bias = app("max-bias").command("versus algo=double-q").command("goto episode 30")
    assert "% left" in stats(bias.until("% left"))


def test_the_optimum_follows_a_world_that_changes(app):
    maze = app("blocking-maze algo=q").command("goto 999").until("optimum 0.63")  # 0.95 ** 9
    maze.press("space").until("optimum 0.463")  # 0.95 ** 15


def test_after_a_jump_the_old_verdict_is_not_shown(app, monkeypatch):
    cliff = app("cliff").until("Ready to learn")
    monkeypatch.setattr(view, "QUIET_SECONDS", 60)
    monkeypatch.setattr(view, "STALEST_SECONDS", 60)
    assert "Working it out" in cliff.command("goto 500").text and "best move" not in cliff.text


def test_the_return_beside_its_curve_is_the_mean_of_the_last_hundred_episodes(app):
    cliff = app("cliff", size=WIDE).command("goto episode 150")
    earned = [0.0] * 150
    for step in Run("cliff").events(episodes=149):
        earned[step.episode] += step.reward
    assert number(sum(earned[50:]) / 100) in all_stats(cliff)


def test_the_huge_cost_of_a_random_walk_is_put_into_words(app):
    cliff = app("cliff").until("all moves still tie, optimum −13")
    cliff.command("set q (0,0) up -1").until("greedy policy wanders")


def test_a_rule_that_does_as_well_as_it_can_has_levelled_off_and_not_stalled(app):
    app("random-walk").command("goto 3000").until("Levelled off")


def test_a_world_with_no_optimum_says_so(app):
    app("cliff step-reward=1").until("No optimum")


def test_the_episode_plots_come_and_go_with_the_episodes(app):
    seminar = app("seminar epsilon=0", size=(200, 55)).press("]", "]")
    assert "none finished yet" not in all_stats(seminar)
    seminar.press("r", "space").until("none finished yet")


def test_z_maximises_the_pane_with_the_focus(app):
    maze = app()
    maze.click(*maze.find("Stats")).press("z")
    assert "Stats" in maze.lines[1] and "Grid" not in maze.text
    assert "Grid" in maze.press("z").text
