import re
from pathlib import Path

import pytest
from pictures import Seen, contrast, driven, session_at, set_value

from qtui.engine.worlds.load import BUILT_IN
from qtui.tui.drawing import paints
from qtui.tui.drawing.paints import TRUE_COLOUR, Display
from qtui.tui.panes.layers import LAYERS
from qtui.tui.text import width_of

pytestmark = pytest.mark.usefixtures("interpreted")

WIDE = 150, 20


def colour(paint):
    return paints.colour(int(paint), Display(TRUE_COLOUR))


def test_a_tile_has_its_boundary_its_greedy_move_and_its_value():
    maze = Seen(session_at("maze slip=0"))
    assert [maze.tile(0, column) for column in range(6)] == [
        *("5 −5? ▶", "4 −4? ▶", "3 −3? ▶", "2 −2? ▶", "1 −1? ▶", "0 ★ GOAL")
    ]
    assert maze.tile(1, 1) == "wall" and maze.ground(1, 1) == colour(paints.WALL)
    heat = [colour(paint) for paint in paints.GUESSED_HEAT]
    rings = [heat.index(maze.ground(0, column)) for column in range(5)]
    assert rings == sorted(set(rings)), "each ring has a colour, and nearer is hotter"


@pytest.mark.parametrize(
    ("layer", "shown"),
    [("policy", "▶"), ("values", "−2?"), ("boundaries", "2"), ("model", "○ ◀ ▶ ▼")],
)
def test_each_layer_of_one_cell(layer, shown):
    maze = Seen(session_at("maze slip=0"), layer=layer, size=(60, 13))
    assert sorted(maze.tile(0, 3).split()) == sorted(shown.split())


def test_action_values_stand_on_their_own_sides():
    maze = Seen(session_at("maze slip=0"), layer="actions", size=(120, 30))
    assert maze.tile(0, 3) == "−20 −20 ▶ −2 −20"


@pytest.mark.parametrize("size", [(43, 10), (74, 19), (130, 31), (198, 50)])
def test_tiles_fill_the_pane_one_way_or_the_other(size):
    tiling = Seen(session_at("maze"), size=size).tiling
    assert tiling.is_whole
    assert 6 * tiling.width > 0.85 * size[0] or 4 * tiling.height >= 0.8 * size[1]


def test_the_agent_is_a_token_and_its_move_is_drawn():
    cliff = Seen(driven("cliff", "up", "right"), size=WIDE)
    assert cliff.cells_with(colour(paints.AGENT)) == [(2, 1)]
    box = cliff.box(2, 0)
    assert cliff.rows[box.middle_row][box.right] == "▶"
    assert "s" in cliff.tile(2, 0).split() and "s′" in cliff.tile(2, 1).split()


def test_untouched_states_are_blank_and_touched_ones_are_not():
    cliff = Seen(driven("cliff", "up", "right"), size=WIDE)
    assert cliff.ground(0, 5) == colour(paints.BLANK) != cliff.ground(3, 0)


def test_a_fall_shows_where_it_happened_and_where_it_led():
    cliff = Seen(driven("cliff", "up", "right", "right", "down"), size=WIDE)
    assert "FELL" in cliff.tile(3, 2) and "CLIFF" in cliff.text and "−100" in cliff.text
    assert cliff.cells_with(colour(paints.AGENT)) == [(3, 0)]


@pytest.mark.parametrize("size", [(43, 10), (100, 30)])
@pytest.mark.parametrize(
    ("world", "word", "happened"),
    [
        ("maze", "explored", lambda step: step.explored),
        ("maze", "slipped", lambda step: step.slip),
        ("windy", "blown", lambda step: step.state - step.next_state == 9),
        ("lake", "fell", lambda step: step.terminated and not step.reward),
    ],
)
def test_what_was_unusual_about_a_move_is_named(world, word, happened, size):
    assert word not in Seen(session_at(world), size=size).text
    seen = Seen(session_at(world, until=happened), size=size)
    assert word in seen.legend + seen.title


def test_the_cliffs_two_routes_are_told_apart_on_one_scale():
    def walked(*actions):
        session, state = session_at("cliff"), 36
        for action in actions:
            set_value(session, state, action, len(actions))
            state += {"up": -12, "right": 1, "down": 12}[action]
        return session

    edge = walked("up", *["right"] * 11, "down")
    top = walked(*["up"] * 3, *["right"] * 11, *["down"] * 3)
    first, second = (Seen(edge, top, side=side, size=WIDE) for side in (0, 1))
    assert "route 13 steps" in first.title and "route 17 steps" in second.title
    box = first.box(2, 5)
    assert [seen.rows[box.middle_row][box.right] for seen in (first, second)] == ["━", " "]
    assert first.legend == second.legend and " 20 " in first.legend


def test_marks_of_further_updates_hide_no_value_and_no_heat():
    session = session_at("dyna-maze algo=dyna-q", until=lambda step: step.episode == 3)
    dyna = Seen(session, size=(110, 26))
    marked = {divmod(state, 9) for state, _ in dyna.view.shown.further_pairs}
    assert marked and "updated too" in dyna.legend
    for row, column in marked:
        shown = float(re.sub("start|[▲▶▼◀•● ]", "", dyna.tile(row, column)).replace("−", "-") or 0)
        assert shown == pytest.approx(session.run.q[9 * row + column].max(), abs=0.006)
        assert dyna.ground(row, column) != colour(paints.UPDATED)


def test_pending_rewards_are_marked():
    cliff = Seen(driven("cliff algo=n-step-sarsa", "up", "up", "up"), size=WIDE)
    assert cliff.cells_with(colour(paints.REWARD)) == [(1, 0), (2, 0), (3, 0)]
    assert "reward pending" in cliff.legend


def test_a_trace_is_shaded_by_its_strength():
    cliff = Seen(
        driven("cliff algo=sarsa-lambda lambda=0.4", "up", "up", "up", *["right"] * 3), size=WIDE
    )
    shades = [cliff.cells_with(colour(paint)) for paint in paints.TRACE]
    assert shades[:2] == [[(2, 0), (3, 0)], [(0, 0), (1, 0)]]  # 0.4 to the powers 4, 5; and 2, 3
    assert shades[2] == [(0, 1), (0, 2)]  # 0.4; and s, whose tag is the same blue
    assert "trace, weak to strong" in cliff.legend


def test_a_value_that_has_barely_begun_to_spread_is_written_as_such():
    session = session_at("dyna-maze")
    set_value(session, "(1,8)", "up", 0.9)
    set_value(session, "(2,8)", "up", 4e-5)
    dyna = Seen(session, size=(110, 27))
    assert [dyna.tile(row, 8) for row in (1, 2, 3)] == ["▲ 0.900", "▲ 4e−5", ""]
    assert colour(paints.HEAT[0]) != dyna.ground(2, 8) != colour(paints.BLANK)
    assert " log " in dyna.legend


@pytest.mark.parametrize("size", [(43, 10), (74, 19), (150, 40)])
def test_the_goal_is_in_boundary_0_and_every_boundary_is_real_text(size):
    maze = Seen(session_at("maze slip=0"), layer="boundaries", size=size)
    assert [maze.tile(0, column).strip("★ ") for column in range(6)] == list("543210")


def test_the_opening_screen_has_guesses_and_no_route_until_an_episode_has_ended():
    assert not {"━", "┃"} & set(Seen(session_at("maze")).text)
    later = Seen(session_at("maze", until=lambda step: step.terminated))
    assert "┃" in later.text and "?" not in later.tile(3, 0)


def test_visits_are_counted_in_full():
    cliff = Seen(driven("cliff", "up", "down", "up", "up", "right"), layer="visits", size=WIDE)
    assert [cliff.tile(row, 0) for row in (2, 3)] == ["2", "2 start"]


def test_stranded_states_stand_out():
    session = session_at("lake init=boundaries")
    lake = Seen(session)
    assert len(lake.cells_with(colour(paints.STRANDED))) == session.run.prelude.stranded > 0
    assert "! stranded" in lake.legend


def test_the_newest_ring_is_lit_and_the_rest_are_dark():
    session = session_at("maze slip=0")
    maze = Seen(session_at("maze slip=0", session.run.phase_starts[1] + 3), size=(43, 10))
    assert maze.cells_with(colour(paints.UPDATED)) == [(0, 3), (1, 4), (2, 5)]
    assert maze.tile(3, 3) == ""


def test_wind_shows_under_its_columns():
    windy = Seen(session_at("windy"), size=(74, 20))
    assert windy.rows[windy.tiling.bottom].split() == [f"↑{n}" for n in (1, 1, 1, 2, 2, 1)]


def test_a_large_map_is_seen_whole_at_a_pixel_a_cell(tmp_path):
    rows = ["S" + "." * 99, *["." * 100] * 49, "#" * 99 + ".", *["." * 100] * 48, "." * 99 + "G"]
    Path(path := tmp_path / "big.txt").write_text("\n".join(rows))
    big = Seen(session_at(str(path)), size=(198, 51))
    assert "part of 100×100" in big.title
    assert big.styles[25][40].color.name == colour(paints.WALL), "row 50, the upper pixel"
    assert big.colour_at(99, 49) == colour(paints.GOAL)
    big.pane.click(70, 30)
    assert big.view.options.picked == 60 * 100 + 70


def test_taxi_shows_its_cab_passenger_and_destination():
    taxi = Seen(session_at("Taxi"), size=(80, 24))
    layout, state = taxi.view.world.layout, taxi.view.snapshot.state
    *cab, plane = layout.place(state)
    assert taxi.cells_with(colour(paints.AGENT)) == [tuple(cab)]
    assert "P" in taxi.tile(*layout.trip(plane).passenger)
    assert "★" in taxi.tile(*layout.trip(plane).destination)
    assert "P passenger" in taxi.legend and "★ destination" in taxi.legend


def test_the_seminars_rewards_and_values_are_told_apart():
    seminar = Seen(session_at("seminar", 1))
    x, y = seminar.where("a2 reward +3")
    assert "Q 4.3" in seminar.rows[y + 1][x:] and "V 4.3" in seminar.text
    assert seminar.colour_at(*seminar.where("Q 4.3")) == colour(paints.UPDATED)


@pytest.mark.parametrize(
    ("world", "layer", "text", "state"),
    [
        ("seminar", "overview", " s3 ", "s3"),
        ("blackjack", "policy", "21 ", "hard 21 vs A"),
        ("gambler", "overview", "50", "50"),
        ("gambler", "actions", " 51 ", "51"),
    ],
)
def test_a_click_on_a_diagram_picks_the_state_there(world, layer, text, state):
    session = session_at(world)
    seen = Seen(session, layer=layer, size=(106, 20), picked=50 * (layer == "actions") or None)
    x, y = seen.where(text)
    seen.pane.click(x + (3 if world == "blackjack" else 1), y)
    assert session.run.world.state_name(seen.view.options.picked) == state


def test_the_mean_of_two_tables_is_not_painted_as_the_value_that_was_updated():
    double = Seen(session_at("seminar algo=double-q", 1))
    x, y = double.where("a2 reward +3")
    assert colour(paints.UPDATED) not in [double.colour_at(x + n, y + 1) for n in range(12)]


def test_a_key_that_has_no_line_of_its_own_is_in_the_title():
    paper = Seen(session_at("paper-2"), size=(146, 37))
    assert "stranded" not in paper.text and "stranded" in paper.title


def test_left_is_to_the_left():
    bias = Seen(session_at("max-bias"), size=(80, 20))
    assert bias.where(" B ")[0] < bias.where("left")[0] < bias.where("right")[0]


def test_blackjacks_policy_is_two_tables():
    session = session_at("blackjack")
    set_value(session, "soft 21 vs 10", "stick", 1)
    set_value(session, "hard 12 vs A", "hit", 1)
    tables = Seen(session, size=(80, 16))
    soft, top = tables.where("  usable ace")
    assert tables.rows[top + 1].index("S") > soft + 25 and tables.rows[top + 10].index("H") < 12


def test_the_gamblers_values_and_stakes_are_plotted():
    session = session_at("gambler")
    set_value(session, "50", "50", 0.4)
    gambler = Seen(session, size=(106, 20))
    for heading in "value by capital", "smallest greedy stake":
        y = gambler.where(heading)[1] + 3
        assert [x for x in range(5, 106) if gambler.colour_at(x, y)] == [55]


@pytest.mark.parametrize("world", [*BUILT_IN, "Taxi"])
def test_every_world_draws_in_every_layer_size_and_terminal(world, charset):
    session = session_at(world, 40)
    sizes = (1, 1), (9, 4), (43, 10), (74, 21), (130, 33)
    terminals = (TRUE_COLOUR, False), (256, False), (16, False), (0, False), (256, True), (0, True)
    for index, (layer, size) in enumerate((layer, size) for layer in LAYERS for size in sizes):
        colours, charset.is_ascii = terminals[index % len(terminals)]
        options = {"colours": colours, "dark": index % 4 > 0}
        seen = Seen(session, size=size, layer=layer, **options)
        assert len(seen.lines) <= size[1]
        if seen.view.world.layout:
            assert all(width_of(each) == size[0] for each in seen.lines[:-1])
            assert seen.text.isascii() or not charset.is_ascii
        for row, styles in zip(seen.rows, seen.styles, strict=True):
            written = {s for c, s in zip(row, styles, strict=True) if c.isalnum() and s.bgcolor}
            assert colours < 256 or all(contrast(style) >= 4.5 for style in written)


def test_v_goes_round_every_layer(app):
    maze = app()
    titles = {maze.press("v").pane("grid")[0] for _ in LAYERS}
    assert len(titles) == len(LAYERS) and "best Q, greedy moves" in maze.pane("grid")[0]
    assert "greedy is not optimal" in maze.press("V").until("✕").text


def test_a_greedy_action_that_is_not_optimal_is_crossed(app):
    maze = app("maze slip=0").command("layer mistakes").until("Optimal everywhere")
    assert "".join(maze.pane("grid")[1:]).count("✕") == 0
    maze.command("set q (0,1) left 0")
    assert "".join(maze.pane("grid")[1:]).count("✕") == 1


def test_the_error_is_the_largest_distance_from_the_optimal_values(app):
    maze = app("maze slip=0").command("layer error").until("Optimal everywhere")
    # Each fallback of −20, against bumping into the edge.
    assert any("14 15 16 17 18" in row for row in maze.pane("grid"))


def test_arrows_and_the_mouse_pick_and_escape_lets_go(app):
    maze = app(size=(120, 40))
    unpicked = maze.pane("grid")
    assert maze.press("up", "up", "right").pane("grid") != unpicked
    assert "(2,1)" in "".join(maze.styled("table", "reverse"))
    maze.click(*maze.find("−1?", "grid"))
    assert "(2,1)" not in "".join(maze.styled("table", "reverse"))
    assert maze.press("escape").pane("grid") == unpicked


def test_a_few_stranded_states_do_not_flatten_the_heat():
    paper = Seen(session_at("paper-2"), size=(110, 21))
    assert "! stranded" in paper.legend
    assert len({paper.ground(row, 17) for row in range(18)}) > 6
