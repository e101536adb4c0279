import json

import pytest

from qtui.tui.reproductions import book, paper_cases


@pytest.fixture
def short_lives(monkeypatch):
    """Every case is run, but stops after its first hundred learning steps."""
    monkeypatch.setattr(paper_cases.Case, "learning_steps", 100)


def test_cliff_draws_both_paths_and_judges_each_claim(command, tmp_path):
    out = command("reproduce cliff --seeds 30 --plot", tmp_path / "cliff.png").out
    assert "2  " + "▶   " * 11 + "▼" in out and "SARSA's commonest greedy path" in out
    assert out.count("\nheld ") == 3
    assert (tmp_path / "cliff.png").read_bytes().startswith(b"\x89PNG")


def test_too_few_seeds_leave_a_claim_undecided(command):
    result = json.loads(command("reproduce max-bias --seeds 2 --json").out)
    assert not all(claim["held"] for claim in result["claims"])
    assert "its true value, -0.1" in command("reproduce max-bias --seeds 2 --ascii").out


def test_paper_has_a_row_for_each_case(command, short_lives, tmp_path):
    out = command("reproduce paper --seeds 2 --json --plot", tmp_path / "paper.pdf").out
    rows = json.loads(out)["rows"]
    cases = {(r["world"], r["slip_to"], r["init"], r["tuned"], r["life_time"]) for r in rows}
    assert len(cases) == len(rows) == 2 * 2 * 4 * 2 * 5
    assert ("paper-2", "stay", "200", True, 300_000) in cases
    assert all(row["optimal"] - 1e-9 <= row["steps"] <= 1000 for row in rows)


def test_paper_tunes_again_and_shows_the_map(command, short_lives, monkeypatch, tmp_path):
    small = {"ALPHAS": [0.25], "TAUS": [2.0], "HEAT_SEEDS": range(1), "FINAL_SEEDS": range(2)}
    for name, value in small.items():
        monkeypatch.setattr(paper_cases, name, value)
    _, out, err = command("reproduce paper --seeds 2 --tune --save-tuned", tmp_path / "t.toml")
    assert "0 of 80 settings are the same" in err
    assert (tmp_path / "t.toml").read_text("utf-8").count("alpha = 0.25, tau = 2.0") == 80
    assert "the boundaries after 1,184 probes" in out and out.count("the optimum is") == 4


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("random-walk", "G MC, α 0.04"),
        ("step-size", "over all 200 episodes"),
        ("blocking-maze", "the world changes at step 1,000"),
        ("shortcut-maze", "the world changes at step 3,000"),
    ],
)
def test_the_books_experiments_are_drawn_and_judged(command, name, shown, monkeypatch, tmp_path):
    monkeypatch.setattr(book, "LONG_EPISODES", 200)
    status, out, _ = command(f"reproduce {name} --seeds 3 --plot", tmp_path / "figure.svg")
    assert status == 0 and shown in out and "Sutton and Barto: " in out
    claims = json.loads(command(f"reproduce {name} --seeds 3 --json").out)["claims"]
    assert all(each["measured"]["low"] <= each["measured"]["mean"] for each in claims)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("clif", "Did you mean 'cliff'"),
        ("cliff --tune", "--tune would be ignored"),
        ("paper --save-tuned t.toml", "it needs --tune"),
        ("cliff --seeds 1", "a verdict needs an interval"),
    ],
)
def test_refusals(command, words, message):
    status, out, err = command(f"reproduce {words}")
    assert (status, out) == (2, "") and message in err
