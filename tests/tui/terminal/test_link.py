import re

import pytest

from qtui.tui.terminal import link as module
from qtui.tui.terminal.link import Link


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    return now


@pytest.fixture
def link(clock):
    link = Link()
    link.greeting()
    link.answered(2)
    return link


def send(link, size=2000):
    """Returns the column that the terminal would answer with."""
    return int(re.search(r";(\d+)H", link.sent(size))[1])


def test_one_frame_is_on_its_way_in_play_and_two_for_keys(link):
    first = send(link)
    assert link.delay(playing=True) > 0 == link.delay(playing=False)
    send(link)
    assert link.delay(playing=False) > 0
    link.answered(first)
    assert link.delay(playing=True) > 0 == link.delay(playing=False)


def test_a_later_receipt_makes_up_for_a_lost_one(link):
    send(link)
    link.answered(send(link))
    assert link.delay(playing=True) == link.patience() == 0


def test_a_stalled_link_gets_a_frame_only_now_and_then(link, clock):
    frames = 0
    for _ in range(600):
        clock[0] += 0.1
        if not link.delay(playing=True):
            link.sent(2000)
            frames += 1
    assert frames == 15  # a minute, at 3 s and another for 2 kB


def test_a_key_shows_that_a_silent_terminal_is_only_mute(link, clock):
    send(link)
    clock[0] += 5
    link.key_pressed()
    send(link)
    assert link.delay(playing=False) == 0
    assert link.delay(playing=True) == pytest.approx(0.1)  # 2 kB at 20 kB/s


# Receipts come in while the app is busy leaving, and one overlooked would be waited for.
SLOW_TO_LEAVE = """
import time
from qtui.tui.terminal import link, posix
link.LATE_SECONDS, stop = 600, posix.PosixDriver.stop_application_mode
posix.PosixDriver.stop_application_mode = lambda self: time.sleep(0.3) or stop(self)
"""


def test_frames_do_not_pile_up_on_a_slow_link(start):
    app = start("cliff", columns=120, rows=40, prologue=SLOW_TO_LEAVE)
    app.play_flat_out()
    whole_frame = app.raw.index(b"help")
    app.rate, most = 8_000, 0
    for _ in range(30):
        app.pump(0.1)
        most = max(most, len(app.in_flight))
    for columns in range(100, 120):  # the window's edge is dragged
        app.resize(columns, 40)
        app.pump(0.03)
        most = max(most, len(app.in_flight))
    assert 0 < most < 3 * whole_frame

    app.rate = 30_000
    app.press("q")  # with receipts still to come
    assert app.leaves_cleanly() == 0


def test_nothing_is_sent_while_paused(start):
    app = start()
    app.wait_for("optimum")
    app.settle(1)
    assert app.raw.count(b"Q-table") == 1  # nor was the first frame sent again
    sent = len(app.raw)
    app.send(b"\x1b[O\x1b[I")  # the window loses the focus, and gets it back
    app.pump(1.5)
    assert len(app.raw) == sent


@pytest.mark.parametrize("at_first", [False, True], ids=["never answers", "stops answering"])
def test_a_terminal_that_gives_no_receipts_does_not_freeze(start, at_first):
    app = start(answers=at_first)
    app.wait_for("step 0")
    app.answers = False
    for step in range(1, 12):
        app.press("space")
        app.wait_for(f"step {step} ")
    app.press("p")
    app.wait_past(13)
    app.press("q")
    assert app.leaves_cleanly() == 0


def test_quitting_before_the_first_receipt_leaves_none_in_the_shell(start):
    app = start(rate=0.001)
    app.wait_until(lambda: b"step 0" in app.in_flight)
    app.press("q")
    app.pump(0.5)
    app.rate = 30_000
    assert app.leaves_cleanly() == 0


def test_behind_tmux_play_keeps_to_a_budget_though_every_receipt_comes(clock):
    link = Link(is_relayed=True)
    link.answered(send(link, 3000))
    assert link.delay(playing=True) == pytest.approx(3000 / module.ASSUMED_RATE)
    assert link.delay(playing=False) == 0
