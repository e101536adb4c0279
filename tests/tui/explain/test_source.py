"""A user's rule is explained by the lines of its file that ran, and by what each gave."""

from qtui import Run

CAUTIOUS = """\
def target(r, discount, values):
    spread = values - min(values)
    if max(spread) > 2:
        return r + discount * min(values)
    return r + discount * max(values)
"""
TWICE = """\
def learn(agent, step):
    if step.reward > 2:
        for share in (1, 2):
            goal = share * step.reward
            agent.update(step.state, step.action, goal, alpha=1)
"""


def lines(story):
    return [each[9:] for each in story.splitlines()]


def test_a_target_shows_its_arguments_and_the_branch_taken(told, tmp_path):
    (path := tmp_path / "cautious.py").write_text(CAUTIOUS)
    first, _, last = (story for _, story in told(Run("seminar", algo=path, epsilon=0), 3))
    assert lines(first)[2:9] == [
        "r 3, discount 0.9, values [4, 1]",
        " 2 │ spread = values - min(values) → [3, 0]",
        " 3 │ if max(spread) > 2: → True",
        " 4 │ return r + discount * min(values) → 3.9",
        "cautious.py gives 3.9",
        "Q(s,a) ← Q(s,a) + α × (target − Q(s,a))",
        "       = 2 + 0.5 × (3.9 − 2) = 2.95",
    ]
    assert "r = 4" in last and "│" not in last and "policy" not in first


def test_each_update_of_a_full_rule_follows_the_lines_that_made_it(told, tmp_path):
    (path := tmp_path / "twice.py").write_text(TWICE)
    first, second = (story for _, story in told(Run("seminar", algo=path, epsilon=0), 2))
    assert " 4 │ goal = share * step.reward → 3" in lines(first)
    assert lines(first)[-5:] == [
        " 3 │ for share in (1, 2): → 2",
        " 4 │ goal = share * step.reward → 6",
        " 5 │ agent.update(step.state, step.action, goal, alpha=1)",
        "s1 a2: target 6",
        "Q = 3 + 1 × (6 − 3) = 6",
    ]
    assert lines(second)[-2:] == [" 2 │ if step.reward > 2: → False", "no update in this step"]


def test_a_cost_world_says_that_the_file_works_in_rewards(told, tmp_path):
    (path := tmp_path / "cautious.py").write_text(CAUTIOUS)
    [(_, story)] = told(Run("paper-1", algo=path, init=200), 1)
    assert "→ −201" in story and "gives 201" in story and "rewards, which are −cost" in story
