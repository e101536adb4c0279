from statistics import mode

from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions.seminar import cliff


def test_q_learning_hugs_the_cliff_and_sarsa_keeps_away():
    result = finish(cliff(100))
    (short,), safe = set(result.paths[0]), mode(filter(None, result.paths[1]))
    up, right, down = 0, 1, 2
    assert [action for _, action in short] == [up, *[right] * 11, down]
    assert len(safe) > len(short)
    assert [claim.verdict for claim in result.claims] == ["held"] * 3
