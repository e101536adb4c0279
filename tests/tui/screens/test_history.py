"""With no exploration, each episode of the seminar is s1 a2, s2 a3, s3 a5."""

import pytest

GREEDY = "seminar epsilon=0"


def test_why_lists_the_updates_of_a_value_under_its_curve(app):
    why = app(f"{GREEDY} alpha=1").command("goto 6").command("why s1 a2").until("is Q*")
    # Q(s2,a3) is 4 and then 2 + 0.9 × 3; Q* is 3 + 0.9 × 5.6.
    assert "Q of s1 a2 is 7.23 · the level grey line is Q*, 8.04" in why.text
    assert why.menu[1:3] == ["4 6.6 3 4.7 7.23 7.23 s2", "1 2 3 4 6.6 6.6 s2"]
    assert "still its starting value" in why.press("right").text


def test_enter_jumps_to_an_update(app):
    seminar = app(GREEDY).command("goto 7").press("w", "down", "enter")
    assert seminar.step == 4 and "─ Grid" in seminar.text


def test_going_down_pages_in_older_updates(app, monkeypatch):
    monkeypatch.setattr("qtui.tui.screens.debugger.why.PAGE", 4)
    why = app(GREEDY).command("goto 28").press("w")
    assert "the last 4 updates; go down for more" in why.text
    why.press("end", "end", "end")
    assert "10 updates · latest first" in why.text
    steps = [int(row.split()[0]) for row in why.menu[1:] if row]
    assert steps == list(range(28, 0, -3))


def test_paging_neither_drops_nor_repeats_the_updates_of_one_step(app, monkeypatch):
    monkeypatch.setattr("qtui.tui.screens.debugger.why.PAGE", 2)
    why = app(f"{GREEDY} algo=dyna-q planning-steps=6").press("space", "w", *["end"] * 5)
    assert "7 updates · latest first" in why.text  # one real, six replayed


def test_f_follows_a_reward_back_to_where_it_came_from(app):
    seminar = app(GREEDY).command("goto 7")
    assert seminar.press("f").step == 5
    assert seminar.press("f").foot.startswith("step 3 wrote 3.5 to s3 a5")
    assert "the trail starts here" in seminar.press("f").foot


def test_f_says_when_a_value_was_never_updated_or_was_set_by_hand(app):
    seminar = app(GREEDY).press("space", "f")
    assert seminar.foot == "s2 a3 still had its starting value"
    seminar.command("goto 3").command("set q s2 a3 50").press("space", "f")
    assert (seminar.step, seminar.foot) == (3, "s2 a3 was set by hand here")


def test_a_jump_lands_on_the_last_update_of_a_step(app):
    seminar = app(f"{GREEDY} algo=monte-carlo").press("]").command("why s1 a2").press("enter")
    assert seminar.styled("table", "reverse") == ["5.02"]  # 2 + 0.5 × (8.04 − 2)


def test_f_finds_a_planning_update_of_the_same_step(app):
    seminar = app(f"{GREEDY} algo=dyna-q planning-steps=9").press("space", "space")
    updates = seminar.run.recent[-1].updates
    last_of_s1 = max(index for index, update in enumerate(updates) if update.state == 0)
    seminar.press(*[","] * (len(updates) - last_of_s1), "f")
    assert seminar.foot.startswith("step 2 wrote") and "s2 a3" in seminar.foot


@pytest.mark.parametrize(
    ("entry", "cause"), [("end", "has no values"), ("s1 a5", "does not offer"), ("s9", "unknown")]
)
def test_why_refuses_what_has_no_value(app, entry, cause):
    assert cause in app("seminar").command(f"why {entry}").foot


def test_updates_that_read_the_same_are_folded(app):
    why = app(f"{GREEDY} alpha=1").command("goto 900").command("why s3 a5")
    # The first of its 300 updates takes it from 3 to its reward, 4, where it stays.
    assert why.menu[1:4] == ["900 4 4 4 4 the end ×299 from 6", "3 3 4 4 4 the end", ""]
    assert why.press("down", "enter").step == 3
