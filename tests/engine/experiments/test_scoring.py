import numpy as np
import pytest

from qtui import load_world
from qtui.engine.experiments.scoring import greedy_returns
from qtui.engine.planning.evaluation import evaluate, greedy_policy, start_value


@pytest.mark.parametrize("gamma", [0.9, 1.0])
@pytest.mark.parametrize("name", ["cliff", "lake", "four-by-three", "max-bias", "rough"])
@pytest.mark.parametrize("compiled", [False, True])
def test_many_tables_score_as_each_does_alone(name, gamma, compiled, rough, monkeypatch):
    """Few distinct values make ties, and at γ = 1 loops."""
    monkeypatch.setattr("qtui.engine.experiments.scoring.MOST_AT_ONCE", 2000)
    monkeypatch.setattr("qtui.engine.compiling.WORTH_COMPILING", -1 if compiled else np.inf)
    if not compiled:
        monkeypatch.setattr("qtui.engine.experiments.scoring._lay_out._compiled", None)
    world = load_world(rough if name == "rough" else name)
    values = [np.nan, -np.inf, 0, 0, 1, 2, np.inf]
    tables = np.random.default_rng(0).choice(values, (40, *world.shape))
    tables[0], tables[1] = 0, np.nan
    tables[:, ~world.available] = -np.inf
    alone = [start_value(world, evaluate(world, greedy_policy(world, q), gamma)) for q in tables]
    assert greedy_returns(world, tables, gamma) == pytest.approx(alone, nan_ok=True)
