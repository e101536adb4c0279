from qtui.engine.runs.jobs import finish
from qtui.tui.reproductions.seminar import cliff


def test_q_learning_hugs_the_cliff_and_sarsa_keeps_away():
    result = finish(cliff(100))
    short, safe = result.routes
    up, right, down = 0, 1, 2
    assert [action for _, action in short.moves] == [up, *[right] * 11, down]
    assert (short.share, short.looping) == (1, 0)
    assert len(safe.moves) > len(short.moves)
    assert [claim.verdict for claim in result.claims] == ["held"] * 3
