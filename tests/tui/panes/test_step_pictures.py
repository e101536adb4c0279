import pytest
from pictures import Seen, driven, session_at

from qtui.tui.panes.update import UpdatePane

pytestmark = pytest.mark.usefixtures("interpreted")

LEFT = 72  # the column at which the pictures start, in a pane of 112


def pictures(session, height=10):
    return [row[LEFT:] for row in Seen(session, pane=UpdatePane, size=(112, height)).rows]


def place(pointer):
    return pointer.replace("┛", "┗").index("┗")


def test_the_seminars_update_goes_half_way_from_2_to_its_target():
    rows = pictures(session_at("seminar", 1))
    line = next(index for index, row in enumerate(rows) if "◆" in row)
    old, new, target = (rows[line].index(sign) for sign in "○●◆")
    assert old < new < target and abs((new - old) - (target - new)) <= 1
    assert rows[line + 1].split() == ["2", "4.3", "6.6"]


def test_a_value_that_falls_goes_left():
    row = next(row for row in pictures(driven("cliff alpha=0.25", "right")) if "◆" in row)
    old, new, target = (row.index(sign) for sign in "○●◆")
    assert (old - new) / (old - target) == pytest.approx(0.25, abs=0.03) and target < old


@pytest.mark.parametrize("explored", [True, False])
def test_the_draw_stands_at_its_place_under_the_bar(explored):
    session = session_at("maze", until=lambda step: step.explored == explored)
    draw, (_, pointer, *_) = session.shown().step.decision.draw, pictures(session)
    assert place(pointer) == pytest.approx(40 * draw, abs=1.5)
    assert (place(pointer) < 40 * 0.2) == explored


def test_a_draw_close_to_epsilon_has_the_same_digits_as_in_the_working():
    seen = Seen(session_at("four-by-four", 600), pane=UpdatePane, size=(112, 10))
    assert "random number 0.119 ≥" in seen.text and "random 0.119:" in seen.text


def test_the_outcome_points_at_the_slip():
    rows = pictures(session_at("maze", until=lambda step: step.slip))
    assert place(next(row for row in rows if "this time" in row)) > 0.8 * 40


def test_scores_are_bars_and_the_longest_wins():
    session = session_at("cliff explore=noise", 30)
    bars = pictures(session)[:4]
    longest = max(bars, key=lambda row: row.count("■"))
    assert longest.split()[0] == session.words.action(session.shown().step.action)


def test_the_pictures_give_away_no_stage_that_is_still_hidden():
    session = session_at("maze", 1)
    session.revealed = 1
    text = "".join(pictures(session))
    assert "random" in text and "this time" not in text and "target" not in text


def test_a_narrow_low_pane_has_the_working_alone():
    assert "◆" not in Seen(session_at("seminar", 1), pane=UpdatePane, size=(80, 8)).text


def test_the_note_under_a_bar_is_never_cut():
    session = session_at("maze")
    for _ in range(30):
        session.run.step()
        assert " random 0." in f" {pictures(session)[1]}"


def test_the_new_value_is_written_as_in_the_working():
    session = session_at("bridge", 600)
    seen = Seen(session, pane=UpdatePane, size=(112, 10))
    result = next(row for row in seen.rows if row.lstrip().startswith("= "))[:LEFT].split()[-1]
    assert result in seen.rows[seen.where("◆")[1] + 1][LEFT:].split()
