"""A user's own rule or exploration: `--algo FILE.py` and `--explore FILE.py`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qtui import InputError, Run

Q_LEARNING = """
    def target(reward, gamma, next_values):
        return reward + gamma * max(next_values)
"""
SARSA = """
    def learn(agent, step):
        ahead = 0.0 if step.terminated else agent.q[step.next_state, step.next_action]
        agent.update(step.state, step.action, step.reward + agent.gamma * ahead)
"""
EXPECTED_SARSA = """
    def learn(agent, step):
        ahead = 0.0
        for action, chance in enumerate(agent.next_policy):
            if chance > 0 and not step.terminated:
                ahead += chance * agent.q[step.next_state, action]
        agent.update(step.state, step.action, step.reward + agent.gamma * ahead)
"""
# Q-learning with α 1/n, which then repeats the step before.
WITH_MEMORY = """
    import numpy as np

    def memory(states, actions):
        return np.zeros((states, actions)), np.full(2, -1)

    def best(agent, state, unused: np.random.Generator = None):
        return max(agent.q[state])

    def learn(agent, step, memory):
        counts, last = memory
        s, a = step.state, step.action
        counts[s, a] += 1
        target = step.reward
        if not step.terminated:
            target += agent.gamma * best(agent, step.next_state)
        agent.update(s, a, target, alpha=1 / counts[s, a])
        if last[0] >= 0 and agent.rng.random() < agent.param:
            agent.update(last[0], last[1], best(agent, s))
        last[0], last[1] = s, a
"""
MELLOWMAX = """
    import numpy as np

    def target(reward, gamma, next_values, omega=5.0):
        best = np.max(next_values)
        weights = np.exp(omega * (next_values - best))
        return reward + gamma * (best + np.log(np.mean(weights)) / omega)
"""


def table(world, steps=300, **options):
    run = Run(world, **options)
    run.train(steps=steps)
    return run.q


def compiled_run(world, **options):
    run = Run(world, **options)
    run.learner.compile().result()
    assert run.learner.why_not_compiled is None
    return run


@pytest.mark.parametrize(
    ("source", "algo"), [(Q_LEARNING, "q"), (SARSA, "sarsa"), (EXPECTED_SARSA, "expected-sarsa")]
)
def test_a_built_in_rule_written_in_a_file_gives_its_table(file, rough, interpreted, source, algo):
    for world in (rough, "cliff"):
        np.testing.assert_array_equal(table(world, algo=file(source)), table(world, algo=algo))


def test_a_target_gets_only_the_actions_offered_and_no_terminal_step(file, interpreted):
    mean = "def target(r, g, values):\n    return r + g * sum(values) / len(values)"
    steps = list(Run("seminar", algo=file(mean), epsilon=0).events(episodes=1))
    assert [step.target for step in steps] == pytest.approx([3 + 0.9 * 2.5, 2 + 0.9 * 1.5, 4])


@pytest.mark.parametrize(
    ("source", "more"), [(Q_LEARNING, {}), (WITH_MEMORY, {"param": 0.5})], ids=["target", "learn"]
)
def test_plain_and_compiled_agree_and_step_back(file, rough, source, more):
    options = {"algo": file(source + "    # not yet compiled\n"), **more}
    plain = Run(rough, **options)
    said = [step.notes for step in plain.events(steps=300)]
    assert not plain.learner.is_compiled
    values, fast = plain.q, compiled_run(rough, **options)
    assert [step.notes for step in fast.events(steps=300)] == said
    fast.train(steps=2000)
    fast.goto(300)
    np.testing.assert_array_equal(fast.q, values)


def test_explaining_a_line_does_not_run_any_of_it_again(file, interpreted):
    def drawing(line):
        head = "import numpy as np\ndef memory(s, a): return np.zeros(2)\n"
        return file(f"{head}def learn(agent, step, n):\n    {line}\n    agent.update(0, 0, n[0])")

    at_once = table("cliff", algo=drawing("n[int(2 * agent.rng.random())] += 1"))
    apart = table("cliff", algo=drawing("side = int(2 * agent.rng.random()); n[side] += 1"))
    np.testing.assert_array_equal(at_once, apart)


def test_lines_are_explained_in_any_kind_of_block(file, command, interpreted):
    source = """
        def target(reward, gamma, values):
            try:
                best = max(values)
            finally:
                match int(reward):
                    case 3:
                        bonus = 0.5
            return bonus + best
    """
    said = command(f"trace seminar --steps 1 --algo {file(source)}").out
    assert "3 │ best = max(values) → 4" in said and "7 │ bonus = 0.5 → 0.5" in said


def test_what_numpy_would_round_otherwise_is_always_compiled(file):
    run = Run("seminar", algo=file(MELLOWMAX), param=2)
    assert run.step().target == pytest.approx(3 + 0.9 * np.log((np.e**8 + np.e**2) / 2) / 2)
    assert run.learner.is_compiled and run.learner.why_not_compiled is None
    assert Run("seminar", algo="mine.py").settings.param == 5
    assert not Run("seminar", algo=file(Q_LEARNING)).learner.needs_compiling


def test_what_cannot_be_compiled_runs_as_python_and_says_so(file):
    source = """
        from statistics import median
        def target(reward, gamma, next_values):
            return reward + gamma * median(next_values)
    """
    run = Run("seminar", algo=file(source))
    assert run.step().target == pytest.approx(3 + 0.9 * 2.5)
    assert run.learner.why_not_compiled.startswith("mine.py, line 3: cannot be compiled")


def test_an_edit_takes_effect_in_the_next_run_and_leaves_an_open_one_alone(file, interpreted):
    file("BONUS = 1", "beside.py")
    source = "from beside import BONUS\ndef target(r, g, values):\n    return r + BONUS"
    first = Run("seminar", algo=file(source))
    file("BONUS = 2", "beside.py")
    second = Run("seminar", algo="mine.py")
    third = Run("seminar", algo=file(source.replace("+", "*")))
    assert [run.step().target for run in (first, second, third)] == [4, 5, 6]


def test_cached_machine_code_follows_the_source_and_its_constants(file):
    source = "K = float(open('k').read())\ndef target(r, g, values):\n    return r + K"
    script = (
        "from qtui import Run; run = Run('cliff', algo='mine.py');"
        "print(len(run.learner.compile().result().stats.cache_hits), run.step().target)"
    )

    def hits_and_target(source, k):
        file(source + f"  # {Path.cwd()}"), file(k, "k")
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert hits_and_target(source, "3")[1] == "2.0"
    assert hits_and_target(source, "3") == ["1", "2.0"]
    assert hits_and_target(source, "4")[1] == "3.0"


TARGET, LEARN = "def target(reward, gamma, values):\n    ", "def learn(agent, step):\n    "


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef target(:", "line 2: SyntaxError"),
        ("x = 1\nimport nowhere", "line 2: ModuleNotFoundError"),
        ("x = 1\nraise SystemExit(3)", "line 2: SystemExit"),
        ("x = 1", "it has no rule. Define target"),
        ("def target(reward): pass", r"line 1: write it as def target\(reward, gamma, next_values"),
        ("def target(r, g, v, *more): pass", r"line 1: write it as def target\(reward"),
        ("async def target(r, g, v): pass", "line 1: define target with no yield and no async"),
        (TARGET + "yield reward", "line 1: define target with no yield"),
        ("target = max", "define target with def"),
        (TARGET + "return rewad", "line 2: NameError: name 'rewad'"),
        (TARGET + "return f()\ndef f():\n    return 1 / 0", "line 4: ZeroDivisionError"),
        (TARGET + "reward + gamma", "line 2: the target is None"),
        (TARGET + "return values", "line 2: TypeError"),
        (TARGET + "return reward / 0", "line 2: the target is not a finite number"),
        ("import random\n" + TARGET + "return random.random()", "line 3: these random numbers"),
        ("import numpy as np\n" + TARGET + "return np.random.rand()", "line 3: these random"),
        (
            "seen = []\n" + TARGET + "seen.append(1); return 0",
            "line 3: this changes a value outside",
        ),
        ("n = [0]\n" + TARGET + "n[0] += 1; return 0", "line 3: this changes a value outside"),
        (TARGET + "global n; n = 1; return n", "line 2: this changes a value outside"),
        (LEARN + "agent.q[0, 0] = 1", "line 2: qtui's arrays are only for reading"),
        (LEARN + "agent.update(0, 5, 1)", "line 2: that state does not offer that action"),
        (LEARN + "agent.update(-1, 0, 1)", "line 2: there is no such state or action"),
        (LEARN + "while True: agent.update(0, 0, 1)", "line 2: too many updates in one step"),
        ("def memory(s, a): return {}\ndef learn(a, s, m): pass", "line 1: memory must return"),
        ("def memory(s, a): pass\n" + LEARN + "pass", r"line 2: .*learn\(agent, step, memory\)"),
        (TARGET + "return 0\ndef probabilities(v): return (1,)", "line 3: return one probability"),
        (TARGET + "return 0\ndef probabilities(v): return v - 9", "line 3: probabilities must be"),
        (TARGET + "return 0\ndef epsilon(s, e): return 2", "line 3: epsilon must be"),
    ],
)
def test_an_error_points_to_its_line(file, command, interpreted, source, message):
    with pytest.raises(InputError, match=rf"mine\.py(, |: ){message}"):
        Run("seminar", algo=file(source)).step()
    status, _, err = command("trace seminar --algo mine.py")
    assert (status, err.count("\n")) == (2, 1)


def test_an_error_in_compiled_code_points_to_its_line(file):
    run = compiled_run("cliff", algo=file(TARGET + "best = values[4]\n    return best"))
    with pytest.raises(InputError, match=r"mine\.py, line 2: IndexError"):
        run.step()


@pytest.mark.parametrize(
    ("body", "right"),
    [
        ("return 1 / 2 ** (60 + step)", [2**-61, 2**-62]),
        (
            "return 1 / cubed(step * 1_000_000)\ndef cubed(n):\n    n *= n * n\n    return n",
            [1e-18, 1 / 8e18],
        ),
        pytest.param(
            "return 1 / pow(2, 60 + step)", [2**-61, 2**-62], marks=pytest.mark.exhaustive
        ),
        pytest.param("return 2 ** (2 - step) / 2", [1, 0.5], marks=pytest.mark.exhaustive),
    ],
)
def test_compiled_whole_numbers_are_right_or_refused(file, body, right):
    run = compiled_run("cliff", explore=file(f"def epsilon(step, episode):\n    {body}"))
    assert [run.step().decision.level for _ in right] == right
    with pytest.raises(InputError, match=r"mine\.py, line 2: this is no whole number of 64 bits"):
        run.step()


def test_whole_numbers_in_plain_python_have_no_limit(file, interpreted):
    source = "def epsilon(step, episode):\n    return 1 / (step << 70)"
    assert Run("cliff", explore=file(source)).step().decision.level == 2**-70


def test_a_missing_file_is_refused(file):
    with pytest.raises(InputError, match=r"--algo: absent\.py is not a Python file that can be"):
        Run("cliff", algo="absent.py")


def test_a_setting_counts_only_if_the_file_reads_it(file):
    with pytest.raises(InputError, match="--param would be ignored"):
        Run("cliff", algo=file(Q_LEARNING), param=2)
    assert Run("cliff", algo=file(LEARN + "agent.lambda_"), lambda_=0.5).settings.lambda_ == 0.5


def test_a_schedule_for_epsilon_gives_the_built_in_decay(file, interpreted):
    source = "import math\ndef epsilon(step, episode):\n    return 0.5 * math.pow(0.9, episode - 1)"
    decaying = {"explore": "decaying", "epsilon": 0.5, "epsilon_decay": 0.9, "epsilon_floor": 0}
    np.testing.assert_array_equal(table("lake", explore=file(source)), table("lake", **decaying))


def test_actions_are_drawn_by_a_files_probabilities(file):
    source = "def probabilities(values, visits, epsilon):\n    return epsilon + (visits == 0)"
    run = Run("seminar", explore=file(source), epsilon=0.5, algo="expected-sarsa")
    first, *others = (step for step in run.events(episodes=600) if step.state == 0)
    assert first.decision.scores.tolist() == [0.5, 0.5, 0, 0, 0, 0]
    assert others[0].decision.scores[first.action] == 0.25
    assert np.mean([step.action for step in others]) == pytest.approx(0.5, abs=4 * 0.5 / 600**0.5)
    plain = table("cliff", explore="mine.py")
    compiled_run("cliff", explore="mine.py")
    np.testing.assert_array_equal(table("cliff", explore="mine.py"), plain)


def test_a_rules_file_brings_its_exploration_unless_another_is_named(file):
    name = file(Q_LEARNING + "    def epsilon(step, episode): return 1 / step")
    assert Run("paper-1", algo=name).settings.explore == name
    assert Run("cliff", algo=name, explore="ucb").settings.explore == "ucb"
    with pytest.raises(InputError, match="it has no exploration"):
        Run("cliff", explore=file(Q_LEARNING))


def test_the_manuals_examples_run_and_print_what_it_shows(file, command):
    page = (Path(__file__).parents[3] / "docs" / "own-rules.md").read_text(encoding="utf-8")
    printed = ""
    for language, title, text in re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', page, re.S):
        if title:
            file(text, title)
        elif language == "text":
            assert text in printed
        for words in re.findall(r"^qtui ((?:trace|train|compare) .*)", text, re.M):
            status, printed, err = command(words.replace("--steps 1e5", "--steps 50 --seeds 2"))
            assert status == 0 and "plain Python" not in printed + err
    assert {path.name for path in Path().glob("*.png")} == {"rules.png", "caution.png", "choi.png"}
