import pytest


def said(app):
    return " ".join(" ".join(app.pane("update")).split())


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
def test_the_opening_screen_says_what_is_what_before_any_jargon(app, size):
    maze = app(size=size).until("guesses are wrong")
    assert "Speedup Q-learning" in maze.lines[0] and "lessons" in maze.lines[-1]
    for words in "wants to reach the goal", "Q is the total reward", "best Q", "space for one step":
        assert words in said(maze)
    assert "Moves give −1, and can slip" in said(
        maze
    ) and "−20 marks a move that looked bad" in said(maze)
    assert "Speedup means that Q starts from guesses" in said(maze)
    assert not any(jargon in maze.text for jargon in ("probe", "boundar", "Q*", "return"))


def test_a_plain_start_is_not_called_speedup_and_a_world_of_costs_speaks_of_costs(app):
    paper = app("paper-1 init=0")
    assert "Speedup" not in paper.text
    assert "Moves cost 1" in said(paper) and "Q starts from 0" in said(paper)


def test_picking_a_tile_that_the_naive_model_misled_says_so(app):
    maze = app(size=(120, 40)).until("Ready to learn").command("pick (2,2)")
    assert "The naive model misled this tile: (2,2) began with down or left" in said(maze)
    assert "the best is up" in said(maze) and "try of up slipped" in said(maze)
    assert "misled" not in said(maze.command("pick (0,0)"))


def test_no_tile_is_misled_where_nothing_slips(app):
    maze = app("maze slip=0", size=(120, 40)).until("Optimal everywhere")
    assert "misled" not in said(maze.command("pick (2,2)"))


def test_planning_is_not_said_to_start_from_boundaries(app):
    assert "boundaries" not in app("maze algo=value-iteration").lines[0]
