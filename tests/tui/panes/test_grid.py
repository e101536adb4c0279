from pathlib import Path

import pytest

WALK = ["m", "up", "right", "m"]  # on the cliff: (3,0) to (2,0) to (2,1)


def cells(app, row):
    return app.pane("grid")[2 + row].split()[1:]


def test_the_agent_its_last_cell_and_its_trail_are_marked(app):
    cliff = app("cliff").press(*WALK)
    assert cliff.row("grid", "2 ").startswith("2 (+)[·]") and cells(cliff, 3)[0] == "•+"
    assert cliff.row("grid", "3 ").endswith("~~~ G")


def test_v_goes_round_every_layer(app):
    maze = app()
    titles = [maze.press("v").pane("grid")[0].strip("─ ").split(" ·")[0] for _ in range(8)]
    assert [title.removeprefix("Grid ") for title in titles] == [
        *("naive model", "greedy policy", "state values", "action values", "visits"),
        *("error against Q*", "greedy against optimal", "boundaries"),
    ]
    assert "greedy against optimal" in maze.press("V").text


@pytest.mark.parametrize(
    ("layer", "shown"),
    [
        ("policy", "▸ ▸ ▸ ▸ ▸ G"),
        ("values", "−5 −4 −3 −2 −1 G"),
        ("model", "∘∘▾▸ ◂∘∘▸ ◂∘▾▸ ◂∘▾▸ ◂∘▾▸ G"),
        ("error", "14 15 16 17 18 G"),  # each fallback of −20, against bumping into the edge
        ("mistakes", "▸ ▸ ▸ ▸ ▸ G"),
    ],
)
def test_the_top_row_of_the_maze_with_no_slip(app, layer, shown):
    maze = app("maze slip=0").until("optimal").command(f"layer {layer}")
    assert " ".join(cells(maze, 0)) == shown


def test_a_greedy_action_that_is_not_optimal_is_crossed(app):
    maze = app("maze slip=0").command("set q (0,1) left 0").command("layer mistakes")
    assert cells(maze.until("x◂"), 0)[:3] == ["▸", "x◂", "▸"]


def test_visits_are_counted(app):
    cliff = app("cliff").press("m", "up", "down", "up", "up", "right").command("layer visits")
    assert [cells(cliff, row)[0][:3] for row in (1, 2, 3)] == ["(1)", "•2", "•2"]


def test_numbers_too_wide_for_their_cells_are_titled_as_tenths(app):
    assert "in tenths" in app("cliff").until("optim").command("layer error").pane("grid")[0]


def test_action_values_stand_on_their_own_sides(app):
    maze = app("maze slip=0", size=(120, 40)).press("z").command("layer actions")
    assert maze.pane("grid")[3].startswith("0 −20 · −5 │ −20 · −4 │")


def test_stranded_states_stand_out(app):
    lake = app("lake init=boundaries")
    stranded = lake.styled("grid", "reverse")
    assert "!" in "".join(stranded) and "n probe again" in lake.foot
    assert f"stranded {''.join(stranded).count('!')}" in lake.text


def test_the_papers_grid_fits_whole_at_120_by_40_or_maximised(app):
    paper = app("paper-1")
    assert "z shows more" in paper.text
    assert "part of 18×18" in paper.press("tab").text, "z would now maximise the table"
    paper.press("shift+tab")
    for _ in (paper.press("z"), None):
        assert "part of" not in paper.text and "shows more" not in paper.text
        assert len(cells(paper, 17)) == 18
        paper.press("escape").resize(120, 40)
    assert all(f"─ {title} " in paper.text for title in ("Q-table", "Update", "Stats"))


def test_a_large_grid_scrolls_with_the_pick(app):
    Path("big.txt").write_text("S" + "." * 59 + "\n" + ("." * 60 + "\n") * 58 + "." * 59 + "G")
    big = app("big.txt").command("pick 59,58")
    assert big.row("grid", "59 ").endswith("<·> G")


def test_arrows_and_the_mouse_pick_and_escape_lets_go(app):
    maze = app().press("up", "up", "right")
    assert "<8>" in maze.row("grid", "2 ")
    assert "<1>" in maze.click(*maze.find(" 1     G")).row("grid", "0 5")
    assert "<" not in "".join(maze.press("escape").pane("grid"))


def test_pending_rewards_are_lit(app):
    cliff = app("cliff algo=n-step-sarsa").press("m", "up", "up", "up")
    assert [cells(cliff, row)[0] for row in (2, 3)] == ["−·", "−S"]
    assert "reward pending" in cliff.text and "holding 3 rewards of the 4" in cliff.text


def test_traces_are_lit(app):
    cliff = app("cliff algo=sarsa-lambda").press("m", "up", "up", "up")
    assert [cells(cliff, row)[0][0] for row in (1, 2, 3)] == ["(", "&", "&"]


def test_taxi_is_drawn_with_its_fences_passenger_and_destination(app):
    drawn = "".join(app("Taxi").pane("grid")[2:7])
    assert drawn.count("│") == 6 and "P" in drawn and "D" in drawn
