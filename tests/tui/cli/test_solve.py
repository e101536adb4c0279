import json

import numpy as np
import pytest

CORNERED = """
[states.start]
safe = { to = "end", reward = -5 }
rash = { to = "pit", reward = -1 }
[states.pit]
wait = { to = "pit", reward = -1 }
[states.end]
"""


def test_the_grid_shows_the_published_values_and_policy(command):
    """Russell and Norvig, figures 17.2 and 17.3."""
    rows = [row.split() for row in command("solve four-by-three").out.splitlines()]
    assert ["2", "0.7453", "0.6953", "0.6514", "0.4279"] in rows
    assert ["2", "▲", "◀", "◀", "◀"] in rows


def test_json_has_every_optimal_action(command):
    result = json.loads(command("solve cliff --gamma 0.99 --json").out)
    assert result["start_value"] == pytest.approx(-12.24789770) and result["states"] == 48
    assert result["optimal_actions"][0] == [1, 2] and result["error_bound"] < 1e-9


def test_a_cost_world_is_solved_in_costs(command, tmp_path):
    result = json.loads(command("solve paper-1 --json --export-q", tmp_path / "q.npy").out)
    assert result["states"] == 297 and result["start_value"] > 0
    assert np.nanmin(np.load(tmp_path / "q.npy")) == pytest.approx(1)


def test_states_that_cannot_end_are_named(command, tmp_path):
    (path := tmp_path / "pit.toml").write_text(CORNERED)
    out = command("solve", path).out
    assert "no end can be reached from 1 state: pit" in out
    assert [row.split() for row in out.splitlines()[-2:]] == [
        ["start", "−5", "safe"],
        ["pit", "−∞", "–"],
    ]
    result = json.loads(command("solve --json", path).out)
    assert result["endless"] == [1] and result["values"] == [-5, None, 0]


def test_a_grid_too_wide_becomes_a_table_with_the_start_first(command, tmp_path):
    (path := tmp_path / "long.txt").write_text("G" + "." * 198 + "S\n")
    rows = command("solve", path).out.splitlines()
    assert rows[5].split() == ["(0,199)", "−199", "left"] and rows[-1].startswith("and 149 more")


def test_a_tables_greedy_policy_is_scored(command, tmp_path):
    path = tmp_path / "q.npy"
    command("solve cliff --export-q", path)
    assert "exact return: −13, which is optimal" in command("solve cliff --evaluate", path).out
    q = np.load(path)
    q[24, 2] = 0  # down from (2,0), back to the start
    np.save(path, q)
    greedy = json.loads(command("solve cliff --json --evaluate", path).out)["greedy"]
    assert (greedy["start_value"], greedy["optimal"], greedy["wrong_states"]) == (None, False, [24])


def test_a_table_with_no_action_names_is_told_which_order_was_assumed(command, tmp_path):
    np.save(path := tmp_path / "q.npy", np.zeros((48, 4)))
    assert "up, right, down, left" in " ".join(command("solve cliff --evaluate", path).out.split())
    greedy = json.loads(command("solve cliff --json --evaluate", path).out)["greedy"]
    assert "up, right, down, left" in greedy["assumed"]


def test_a_world_that_changes_is_solved_before_and_after(command):
    result = json.loads(command("solve blocking-maze --json").out)
    (later,) = result["changes"]
    assert result["start_value"] == pytest.approx(0.95**9)
    assert (later["after_step"], later["start_value"]) == (1000, pytest.approx(0.95**15))
    assert "blocking-maze, after step 1,000" in command("solve blocking-maze").out


def test_blackjack_under_the_policy_of_sticking_on_20_or_21(command):
    """Sutton and Barto, examples 5.1 and 5.4."""
    rules = "*20*=stick; *21*=stick; hit"
    result = json.loads(command("solve blackjack --json --policy", rules).out)
    values = dict(zip(result["state_names"], result["values"], strict=True))
    assert result["start_value"] == pytest.approx(-0.35011115, abs=5e-9)
    assert values["soft 13 vs 2"] == pytest.approx(-0.277204, abs=5e-7)
    assert "over the starts: −0.350111" in command("solve blackjack --policy", rules).out


def test_blackjacks_optimal_policy_is_shown_as_the_usual_tables(command):
    rows = [row.split() for row in command("solve blackjack").out.splitlines()]
    assert ["12", *["hit"] * 3, *["stick"] * 3, *["hit"] * 4] in rows  # with no usable ace


def test_the_random_policy_of_the_four_by_four_grid(command, tmp_path):
    """Sutton and Barto, figure 4.1."""
    (path := tmp_path / "grid.txt").write_text("GS..\n....\n....\n...G\n")
    rows = [row.split() for row in command("solve --policy random", path).out.splitlines()]
    assert ["1", "−14", "−18", "−20", "−20"] in rows and ["2", "−20", "−20", "−18", "−14"] in rows


def test_a_policy_that_never_ends_says_so(command):
    assert "it may never end from 37 states" in command("solve cliff --policy up").out


def test_a_saved_run_is_scored_at_its_own_discount(command, tmp_path):
    command("train cliff --init boundaries --gamma 0.9 --steps 0 --save", tmp_path / "run.qtui")
    greedy = json.loads(command("solve --json", tmp_path / "run.qtui").out)["greedy"]
    assert greedy["start_value"] == pytest.approx(-7.45813417) and greedy["optimal"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cliff --step-reward 1", "has a positive reward"),
        ("cliff --policy (3,0)=up", "no rule gives an action for state (0,0)"),
        ("cliff --policy jump", "unknown action 'jump'"),
        ("blackjack --policy *22*=stick", "no state's name matches '*22*'"),
        ("cliff --gamma 2", "--gamma: must be"),
        ("cliff --export-q q.txt", ".npy or .csv"),
    ],
)
def test_refusals(command, words, message):
    status, out, err = command(f"solve {words}")
    assert (status, out) == (2, "") and message in err


def test_a_run_whose_values_are_not_numbers_gets_no_score(command, tmp_path):
    diverging = "--algo sarsa-lambda --traces accumulating --lambda 1 --alpha 1 --steps 5000"
    command(f"train cliff {diverging} --save", path := tmp_path / "run.qtui")
    out = command("solve", path).out
    assert "values that are not numbers in" in out and "has no score" in out
    assert "exact return" not in out


@pytest.mark.parametrize("field", ["q", "values"])
def test_a_table_made_with_gamma_left_out_is_not_only_called_optimal(command, tmp_path, field):
    """The lake's start is worth 14/17 at γ 1, and 0.542 at its own 0.99."""
    table = json.loads(command("solve lake --gamma 1 --json").out)[field]
    np.save(path := tmp_path / "table.npy", np.nan_to_num(np.array(table, float)))
    said = " ".join(command("solve lake --evaluate", path).out.split())
    assert "its values are wrong" in said and "Was γ left out" in said
    greedy = json.loads(command("solve lake --json --evaluate", path).out)["greedy"]
    assert 14 / 17 - 0.54202593 <= greedy["value_error"] < 0.4


def test_a_table_of_state_values_is_scored_by_looking_one_step_ahead(command, tmp_path):
    """Russell and Norvig's figure 17.3, with one value mistyped."""
    rows = "0.8516,0.9078,0.9578,0\n0.8016,0,0.7003,0\n0.7453,0.6953,0.6514,{}\n"
    (path := tmp_path / "v.csv").write_text(rows.format(0.4279))
    out = command("solve four-by-three --evaluate", path).out
    assert "which is optimal\n" in out and "its values are within" in out
    path.write_text(rows.format(0.9279))
    out = " ".join(command("solve four-by-three --evaluate", path).out.split())
    assert "wrong, by up to 0.5: (2,3) has 0.928, and the truth is 0.428" in out
    assert "from the start only" in out and "left out" not in out


def test_a_policy_is_scored_with_its_own_chances(command, tmp_path):
    """Exploring a tenth of the time along the cliff's edge is worth −50.80."""
    best = json.loads(command("solve cliff --json").out)["optimal_actions"]
    shares = [
        [0.025 + 0.9 * (a in row) / len(row) for a in range(4)] if row else [0] * 4 for row in best
    ]
    np.save(path := tmp_path / "policy.npy", shares)
    greedy = json.loads(command("solve cliff --json --evaluate", path).out)["greedy"]
    assert greedy["start_value"] == pytest.approx(-50.80, abs=0.005)
    assert not greedy["optimal"] and greedy["value_error"] is None
