import contextlib
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world_facts import fewest_steps, optimal_q, start_value

from qtui.engine.errors import InputError
from qtui.engine.worlds.options import UnusedOption

ROWS = ("S.#.", ".#..", "...G")
MOVING_AI = "type octile\nheight 3\nwidth 4\nmap\n.G@.\nST..\n....\n"


@pytest.mark.parametrize(
    "text",
    [
        "S.#.\n.#..\n...G\n",
        "\ufeffs.#.\r\n.#..\r\n...g",
        "\n    S.#.  \n    .#..\n\n    ...G\n\n",
        "SF#F\nF#FF\nFFFG\n",
        "S010\n0100\n000F\n",
        "a-w-\n-w--\n---g\n",
        "S █ \n █  \n   G\n",
        "S . # .\n. # . .\n. . . G\n",
        "S,0,1,0\n0,1,0,0\n0,0,0,F\n",
        "sep=;\nS;0;1;0;\n0;1;0;0;\n0;0;0;G;\n;;;;\n",
        "S\t0.0\t1.0\t0.0\n0.0\t1.0\t0.0\t0.0\n0.0\t0.0\t0.0\tG\n",
        "S 0E+00 1E+00 0\n0 1 0 0\n0 0 0 G\n",
        "S,,#,\n,#,,\n,,,G\n",
        "|S|.|#|.|\n|.|#|.|.|\n|.|.|.|G|\n",
        '"S", "0", "1", "0"\n"0", "1", "0", "0"\n"0", "0", "0", "G"\n',
        "start,floor,wall,floor\nfloor,wall,floor,floor\nfloor,floor,floor,goal\n",
        "My first maze,,,\n,,,\nS,0,1,0\n0,1,0,0\n0,0,0,G\n",
        "# my first maze\nS.#.\n.#..\n...G\n\nS is the start, G the goal\n",
        "Level two\nS . # .\n. # . .\n. . . G\n",
        "3,4\nS.#.\n.#..\n...G",
        "Level one\n4 3\nS.#.\n.#..\n...G",
        "3\n4\nS 0 1 0\n0 1 0 0\n0 0 0 G\n",
        "3x4\nS,0,1,0\n0,1,0,0\n0,0,0,G\n",
        "[\n    'S # ',\n    ' #  ',\n    '   G',\n]\n",
        "```\nS.#.\n.#..\n...G\n```\n",
        'desc = ["S.#.", ".#..", "...G"]',
        "[\n    'S.#.',\n    '.#..',\n    '...G',\n]\n",
        '"S.#.",\n".#..",\n"...G"\n',
        '[["S", 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, "G"]]',
        str(np.array([list(row) for row in ROWS])),
        pd.DataFrame(map(list, ROWS)).to_csv(),
        pd.DataFrame(map(list, ROWS)).to_csv(index=False),
        pd.DataFrame(map(list, ROWS)).to_csv(header=False),
    ],
)
def test_one_map_in_many_spellings(load_text, text):
    assert load_text(text).layout.rows == ROWS


def test_options_supply_the_start_and_the_goal(load_text):
    saved = io.StringIO()
    np.savetxt(saved, [[cell == "#" for cell in row] for row in ROWS])
    for text in (saved.getvalue(), MOVING_AI):
        assert load_text(text, start="0,0", goal=(2, 3)).layout.rows == ROWS
        with pytest.raises(InputError, match=r"no start and no goal.*--start 0,0 --goal 2,3"):
            load_text(text)


@pytest.mark.parametrize("text", ["SFH\nFFG", "S.*\n..G", "a-l\n--g"])
def test_holes(load_text, text):
    assert load_text(text).layout.rows == ("S.H", "..G")


def test_a_move_costs_one_and_the_goal_ends_the_episode(load_text):
    assert start_value(load_text("\n".join(ROWS))) == -5


@pytest.mark.parametrize(
    "form", ["{}", "[grid]\nrows = ['{}']", "costs = true\n[grid]\nrows = '{}'"]
)
def test_a_hole_is_no_short_cut_on_a_long_way(load_text, form):
    assert start_value(load_text(form.format("HS" + "." * 150 + "G"))) == -151


WINDING = "S" + "." * 14 + "\nH" + "#" * 13 + ".\n"
WINDING += "{0}\n.{1}\n{0}\n{1}.\n".format("." * 15, "#" * 14) * 3 + "G" + "." * 14


@pytest.mark.parametrize(
    "options",
    [
        {"slip": 0.2},
        {"slip": 0.6},
        {"slip": 0.9, "slip_to": "stay"},
        {"slip": 0.5, "slip_to": "other"},
        {"step_reward": -7},
        {"slip": 0.1, "step_reward": -30, "goal_reward": -900},
    ],
    ids=str,
)
@pytest.mark.parametrize("text", [WINDING, "HHHHHHHHHH\nS........G\nHHHHHHHHHH"])
def test_a_hole_is_no_short_cut_at_any_slip_or_step_reward(load_text, text, options):
    world = load_text(text, **options)
    hole = world.layout.pays(text.replace("\n", "").index("H"))
    assert optimal_q(world)[world.acting].max(axis=1).min() > hole


def test_a_hole_costs_a_hundred_where_that_is_enough(load_text):
    assert load_text("S..H\n...G", slip=0.2).layout.pays(3) == -100
    assert load_text(WINDING, hole_reward=-5).layout.pays(15) == -5


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("S  #G\n     \n     \n##   \n", ("S..#G", ".....", ".....", "##...")),
        (" S#\n #G\n   \n###", (".S#", ".#G", "...", "###")),
        ("[' S# ', ' #G ', '    ']", (".S#.", ".#G.", "....")),
        ("S   G\n#   #", ("S...G", "#...#")),
        ("  #####\n  #S G#\n\n  #####\n  \n", ("#####", "#S.G#", "#####")),
        ("  #S#\n     \n  #G#", ("..#S#", ".....", "..#G#")),
        ("  ####\n  S  G\n  ####", ("####", "S..G", "####")),
        ("S.G\n   \n...", ("S.G", "...")),
    ],
)
def test_where_spaces_are_floor_no_row_or_column_of_them_is_lost(load_text, text, rows):
    assert load_text(text).layout.rows == rows


@pytest.mark.parametrize(
    "text",
    [
        ". . . +1\n. # . -1\nS . . .",
        "_ _ _  1\n_ # _ -1\nS _ _  _",
        "0,0,0,1.0\n0,#,0,-1.0\nS,0,0,0",
        ";;;1,0\n;#;;−1,0\nS;;;",
        "grid = [[' ',' ',' ',+1],\n        [' ','#',' ',-1],\n        ['S',' ',' ',' ']]",
    ],
)
def test_numbers_in_a_map_are_exits(load_text, text):
    world = load_text(text, slip=0.2)
    assert world.layout.rows == ("...G", ".#.H", "S...")
    assert start_value(world) == pytest.approx(0.49, abs=0.005)  # as CS188 shows its book grid


def test_an_exit_pays_when_one_acts_in_it(load_text):
    assert start_value(load_text("-3 S 8"), gamma=0.5) == 4
    assert start_value(load_text("3S8", legend="3=exit,8=exit"), gamma=0.5) == 4


def test_free_moves_are_discounted_so_that_short_ways_still_win(load_text):
    world = load_text("S..G", step_reward=0, goal_reward=1)
    assert start_value(world) == pytest.approx(0.99**2)


def test_a_legend_names_symbols_and_overrules_the_usual_ones(load_text):
    text = "P101\n1011\n111=\n"
    assert load_text(text, legend=["p=start,1=floor", "0=Wall", "==goal"]).layout.rows == ROWS
    drawn = "+-+-+\n|S  |\n+-+ +\n|G  |\n+-+-+\n"
    assert fewest_steps(load_text(drawn, legend="+=wall,|=wall,-=wall")) == 6
    with pytest.raises(InputError, match="often a floor"):
        load_text(drawn, legend="+=wall,|=wall")
    with pytest.raises(UnusedOption):
        load_text("S.G", legend="x=wall")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n  S..\n  .x.\n  ..G", "map.txt, line 3, column 4: unknown cell 'x'. Use . # S G H"),
        ("S,0,0\n0,0,7\n0,0,G", "line 2, column 3: unknown cell '7'"),
        ("Sxy\n...\n..G", "line 1, column 2: unknown cell 'x'"),
        ("S\x1bG", r"line 1, column 2: unknown cell '\x1b'"),
        ("S..\n..\n..G", "line 2, column 3: 2 cells, but line 1 has 3"),
        ("S...\n...\n..G", "line 1, column 4: 4 cells, but line 2 has 3"),
        ("S,0,0\n0,,0\n0,0,G", "line 2, column 2: this cell is empty"),
        ("A..\n..B", "unknown cell 'B'. Use . # S G H C, or name it with --legend B=goal"),
        ("S.F.G", "column 3: 'F' is often a floor, but"),
        ("S.#w.\n....G", "column 4: 'w' is often a wall, but"),
        ("A maze\nS.#.\n..#G", "line 3, column 4: the goal (1,3) cannot be reached"),
        ("SHG", "column 3: the goal (0,2) cannot be reached"),
        ("S#GG", "column 3: the goal (0,2) cannot be reached"),
        ("S#SG", "column 1: no goal can be reached from the start (0,0)"),
        ("S..", "there is no goal"),
        ("S.\n.G\n\nS.\n#G", "line 4: a second map starts here"),
        ("S.\n.G\n\n..\n#G", "line 4: a second map starts here"),
        ("S..\n..G\nS.#\n..G", "line 3: a second start, with a goal of its own"),
        ("S.\n.G\n...\n.S.\n..G", "line 4: a second start, with a goal of its own"),
        ("  S \n ## \n  G ", "line 1, column 4: every row ends in a blank"),
        (",,S,\n,#,#,\n,,G,", "line 1, column 4: every row ends in a blank"),
        ("-1,0,-1\n0,-1,100\n-1,0,-1", "looks like a reward matrix"),
        ("0.1,0.2,0.3\n0.4,0.5,0.6", "looks like a table of values"),
        ("name: my world\nsize: 4\nwalls: none, but one", "this text is no map"),
        ("S.G\n\nG.S", "line 3: a second map starts here"),
        ("0,1\n0,0\n,\n1,0,0\n0,0,0", "line 4: a second map starts here"),
        ("S #G\n\n#   ", "line 2: an empty line, in a map whose floor is spaces"),
        ("5,5\nS..\n..G", "line 1: the size is given as 5 × 5, but the map is 2 × 3"),
        ("0 0 1\n2 0 3", "unknown cell '2'. Name it with --legend"),
        ("0 0 1\nS 0 -1", "1 may be a wall or an exit"),
        ("-0.1 -0.1 5\nS -0.1 -0.1", "unknown cell '-0.1'"),
        pytest.param(".\n" * 3_900_000, "limit of 100,000 lines", id="one column"),
        ("..G", "there is no start"),
        ("\n \n", "there is no map"),
        (MOVING_AI.replace("height 3", "height 4"), "as 4 × 4, but the map is 3 × 4"),
        (MOVING_AI.replace("ST..", "ST."), "line 6, column 4: 3 cells"),
        ("type octile\nheight 9000\nwidth 9000\nmap\n", "limit of 1,048,576 cells"),
        pytest.param(("." * 1100 + "\n") * 1100, "limit of 1,048,576 cells", id="huge"),
    ],
)
def test_a_fault_is_named_with_its_place(load_text, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_text(text)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("   \nS#G\n   \n", ("...", "S#G", "...")),
        (" S# \n #G \n    ", (".S#.", ".#G.", "....")),
        ("S,#,G\n,,\n", ("S#G", "...")),
    ],
)
def test_blanks_that_nobody_can_see_are_floor_only_if_the_legend_says_so(load_text, text, rows):
    with pytest.raises(InputError, match="floor or only padding"):
        load_text(text)
    assert load_text(text, legend=" =floor").layout.rows == rows


def test_a_legend_settles_a_doubt(load_text):
    assert start_value(load_text("  S\n ##\n  G")) == -6
    for text in ("  S \n ## \n  G ", ",,S,\n,#,#,\n,,G,"):
        assert start_value(load_text(text, legend=" =floor")) == -4
    assert load_text("S..\n..G\nS.#\n..G", legend="S=start").starts.max() == 0.5


@pytest.mark.parametrize("text", ["S..G\n" * 4, "S..\n...\nS..\n..G", "S.S\n...\n...\nG.G"])
def test_several_starts_that_cannot_be_two_maps_need_no_legend(load_text, text):
    assert load_text(text).starts.max() < 1


def test_false_is_floor(load_text):
    world = load_text("[[false, true], [false, false]]", start="0,0", goal="1,1")
    assert world.layout.rows == ("S#", ".G")


def test_a_goal_may_be_an_area(load_text):
    assert fewest_steps(load_text("S.GG\n..GG")) == 2


def test_one_goal_within_reach_is_enough(load_text):
    assert start_value(load_text("G.S#G")) == -2


def test_a_random_start_is_never_walled_off(load_text):
    assert load_text("..G#.", start="random").starts.tolist() == [0.5, 0.5, 0, 0, 0]


PIECES = [*"SGH.#01Fax ,;\t|\"'[]\n\n\n\0", "sep=", "type x\nheight 1\nwidth 2\nmap\n", "wall", "é"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_loaded_or_refused(load_text, text):
    with contextlib.suppress(InputError):
        assert fewest_steps(load_text(text))


@pytest.mark.parametrize(
    ("text", "what"), [("0,1,2\n0,0,0\n3,1,0", "row"), ("0,0,3\n1,0,1\n2,0,0", "column")]
)
def test_numbers_that_may_be_cells_or_an_index_are_not_dropped(load_text, text, what):
    with pytest.raises(InputError, match=f"line 1: the first {what} counts 0, 1, 2"):
        load_text(text, "map.csv", legend=["2=start", "3=goal"])
