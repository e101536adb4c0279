"""Code that keeps anything where qtui cannot rewind it is refused, however it is spelled."""

import numpy as np
import pytest

from qtui import InputError, Run, compare, load_run, save_run

# Each defines `count()`, whose result depends on more than qtui gives it.
HIDDEN = {
    "alias": "N = {}\ndef count():\n    n = N.setdefault(0, [0])\n    n[0] += 1\n    return n[0]",
    "row": "N = np.zeros((2, 2))\ndef count():\n    r = N[0]\n    r[0] += 1\n    return r[0]",
    "flat": "N = np.zeros(2)\ndef count():\n    N.flat[0] += 1\n    return N[0]",
    "default": "def count(n=np.zeros(1)):\n    n[0] += 1\n    return n[0]",
    "attribute": "def count():\n    count.n += 1\n    return count.n\ncount.n = 0",
    "class": "class C:\n    n = 0\ndef count():\n    C.n += 1\n    return C.n",
    "closure": (
        "def make():\n    n = 0\n    def count():\n        nonlocal n\n        n += 1\n"
        "        return n\n    return count\ncount = make()"
    ),
    "not yet in effect": "N = [0]\ndef count():\n    N[0] += 1\n    return N[0] > 10**9",
    "neighbour": "import beside\ndef count():\n    return beside.count()",
    "from a neighbour": "from beside import count",
    "iterator": "N = (n for n in range(10**9))\ndef count():\n    return next(N)",
    "cache": (
        "import functools\n@functools.cache\ndef cell():\n    return [0]\n"
        "def count():\n    cell()[0] += 1\n    return cell()[0]"
    ),
    "a file": (
        "def count():\n    with open('n', 'a') as file:\n        file.write('.')\n"
        "        return file.tell()"
    ),
    "inner import": "def count():\n    import random\n    return random.choice([0, 0])",
    "NumPy's generator": "def count():\n    return np.random.rand()",
    "its own generator": "G = np.random.default_rng(0)\ndef count():\n    return G.random()",
    "a new generator": "def count():\n    return np.random.default_rng().random()",
    "the clock": "import time\ndef count():\n    return time.perf_counter_ns() % 10**6",
}
USES = {
    "algo": "def target(reward, gamma, values):\n    return reward + count()",
    "explore": "def probabilities(values):\n    return np.arange(4) + 1 + count() % 1e5",
    "init": "def initial_values(world):\n    return np.full((48, 4), count())",
}
BESIDE = "n = 0\ndef count():\n    global n\n    n += 1\n    return n"


@pytest.fixture
def _never_compiled(monkeypatch):
    monkeypatch.setattr("qtui.engine.learning.own.code.rounds_alike", lambda *_: True)
    monkeypatch.setattr("qtui.engine.learning.learner.compiled", lambda *_: 1 / 0)


@pytest.mark.usefixtures("_never_compiled")
@pytest.mark.parametrize("setting", USES)
@pytest.mark.parametrize("kind", HIDDEN)
def test_it_is_refused_in_this_run_and_the_next(file, kind, setting):
    file(BESIDE, "beside.py")
    name = file(f"import numpy as np\n{HIDDEN[kind]}\n{USES[setting]}")
    for _ in range(2):
        with pytest.raises(InputError, match=r"^mine\.py\b.*Keep what changes in memory"):
            Run("cliff", **{setting: name}).train(steps=300)


SLOW = [pytest.param(kind, marks=pytest.mark.exhaustive) for kind in ("default", "row")]


@pytest.mark.parametrize("kind", ["flat", "NumPy's generator", *SLOW])
def test_compiling_hides_nothing(file, kind):
    name = file(f"import numpy as np\n{HIDDEN[kind]}\n{USES['algo']}")
    run = Run("cliff", algo=name)
    run.learner.compile().result()
    with pytest.raises(InputError, match=r"mine\.py, line \d: .*Keep what changes"):
        run.step()
    assert run.steps == 0 and not np.nanmax(abs(run.q))


@pytest.mark.usefixtures("_never_compiled")
def test_state_that_is_first_touched_late_is_noticed_then(file):
    source = """
        import os
        def learn(agent, step):
            luck = os.urandom(4)[0] + os.urandom(1)[0] / 256 if step.truncated else 0
            agent.update(step.state, step.action, step.reward + luck)
    """
    run = Run("cliff", algo=file(source), max_steps=50, epsilon=0)
    run.train(steps=49)
    with pytest.raises(InputError, match="two different results from the same start"):
        run.train(steps=200)
    with pytest.raises(InputError, match="two different results from the same start"):
        compare("cliff", algo=file(source + "    # again"), max_steps=50, seeds=2, steps=200)


def test_memory_must_be_the_same_in_each_run(file):
    source = """
        import numpy as np
        def memory(states, actions):
            return np.random.rand(states)
        def learn(agent, step, memory):
            pass
    """
    with pytest.raises(InputError, match="line 3: these random numbers"):
        Run("cliff", algo=file(source))


@pytest.mark.usefixtures("_never_compiled")
def test_constants_a_pure_cache_and_printing_are_fine(file, capsys):
    source = """
        import functools, logging
        from pathlib import Path
        HERE, LOG, BONUS = Path("."), logging.getLogger("mine"), {"step": [1.0]}

        @functools.cache
        def doubled(reward):
            return 2 * reward

        def target(reward, gamma, values):
            print("called")
            LOG.debug("in %s", HERE)
            return doubled(reward) + BONUS["step"][0]
    """
    assert Run("seminar", algo=file(source)).step().target == 2 * 3 + 1
    assert capsys.readouterr().out == "called\n"


@pytest.mark.usefixtures("_never_compiled")
def test_half_of_a_draw_is_rewound_too(file):
    source = "def learn(agent, step):\n    agent.update(0, 0, agent.rng.integers(1000))"
    run = Run("cliff", algo=file(source))
    run.goto(601)
    values = run.q
    for detour in (300, 333, 0):
        run.goto(detour)
        run.goto(601)
        np.testing.assert_array_equal(run.q, values)


@pytest.mark.usefixtures("_never_compiled")
@pytest.mark.parametrize("seed", ["", "0"])
def test_a_constant_that_differs_from_the_saved_runs_is_reported_on_opening(file, seed):
    source = f"""
        import numpy as np
        BONUS = np.random.default_rng({seed}).random()
        def target(reward, gamma, values):
            return reward + BONUS
    """
    run = Run("cliff", algo=file(source))
    run.train(steps=300)
    save_run(run, "run.qtui")
    loaded = load_run("run.qtui", algo=file(source, "again.py"))  # as in a new process
    assert ("replay differs" in " ".join(loaded.snapshot().warnings)) == (not seed)
    np.testing.assert_array_equal(loaded.q, run.q)
