"""Keys and sizes, as a real terminal delivers them."""

import os
import shlex
import subprocess
import sys

import pytest
from terminal import Terminal


def test_keys_typed_ahead_pasted_or_garbled_all_arrive_in_order(start):
    app = start()
    app.press(":goto 40", "enter")  # before the app has even started
    app.wait_for("step 40 ")
    app.press(*["space"] * 30, "backspace", ":junk", "escape", ":goto +100", "enter")
    app.wait_for("step 169 ")
    app.send(b"\x1b[200~q ]]] q\x1b[201~ ")  # a paste is text, never keys
    app.wait_for("step 170 ")
    app.send(b":\x1b[200~goto\n7\x1b[201~\r")
    app.wait_for("step 7 ")
    app.send(b"\xff\xe9 " + "ㅂ".encode("euc-kr") + b" ")
    app.wait_for("step 9 ")
    app.press("ㅂ")  # q, with a Korean input method on
    assert app.leaves_cleanly() == 0


def test_keys_typed_ahead_wait_for_long_work_and_a_later_one_cancels_them(start):
    app = start("cliff")
    app.press(":goto 1000000", "enter", ":goto +5", "enter")
    app.wait_for(r"step 1,000,005 (?s:.*)help")
    app.press(":goto 1000000000000", "enter", ":quit", "enter")
    app.wait_for("escape stops")
    app.press("up")
    app.wait_for("^stopped")
    app.press("space")
    app.wait_for("step 1,000,006 ")


def test_an_euc_kr_terminal_is_read_in_its_own_encoding_and_sent_ascii(start):
    app = start(env={"PYTHONIOENCODING": "euc-kr"})  # as its locale would set it
    app.wait_for("step 0")
    app.send("ㅂ".encode("euc-kr"))
    assert app.leaves_cleanly() == 0
    assert app.raw.isascii()


def test_ctrl_c_does_not_wait_behind_keys_typed_ahead(start):
    app = start()
    app.wait_for("step 0")
    app.press(*["space"] * 3000, ":save late", "enter", "ctrl+c")
    assert app.leaves_cleanly() == 0
    assert b"saved" not in app.raw


def test_any_size_will_do_in_mid_play_whatever_the_environment_says(start):
    app = start("cliff", columns=100, rows=30, env={"COLUMNS": "50", "LINES": "12"})
    app.wait_for(r"\A.{94}paused(\n.*){29}help")
    app.press("p", "+", "+")
    for columns, rows in (20, 5), (300, 100), (39, 30), (40, 10), (1, 1), (80, 24):
        app.resize(columns, rows)
        if columns >= 40:
            margin = columns >= 120
            app.wait_for(rf"\A.{{{columns - margin - 4}}}30/s(\n.*){{{rows - 1}}}help")
        elif columns > 1:
            app.wait_for("Too small")
        else:
            app.pump(0.2)
    app.wait_past(app.step)


def test_ctrl_z_gives_the_shell_back_and_fg_the_app(homes):
    with Terminal(["bash", "--norc", "--noediting"], env={"PS1": "$ ", "HISTFILE": ""}) as shell:
        shell.press(shlex.join([sys.executable, "-m", "qtui"]), "enter")
        shell.wait_for("step 0")
        shell.press("space")
        shell.wait_for("step 1 ")
        shell.settle()
        shell.press("ctrl+z")
        shell.wait_for("Stopped")
        assert shell.is_as_found()
        shell.press("bg; echo $((6 * 7))", "enter")
        shell.wait_for("^42$")
        shell.press("fg", "enter")
        shell.wait_for(r"step 1 (?s:.*)Q-table(?s:.*)Stats(?s:.*)help")
        shell.press("space")
        shell.wait_for("step 2 ")
        shell.press("q")
        shell.wait_for(r"^\$$")
        assert shell.is_as_found()


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_without_a_capable_terminal_it_points_to_trace(term):
    ours, theirs = os.openpty()
    stdin = theirs if term == "dumb" else subprocess.DEVNULL
    argv, env = [sys.executable, "-m", "qtui"], os.environ | {"TERM": term}
    status = subprocess.call(argv, stdin=stdin, stdout=theirs, stderr=theirs, env=env, timeout=60)
    said = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert status == 2
    assert b"qtui trace" in said
    assert b"\x1b" not in said
