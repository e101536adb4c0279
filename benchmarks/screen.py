"""The app on a pseudo-terminal: what its user waits for, and what crosses the link."""

import os
import re
import shutil
import sys
from pathlib import Path
from time import monotonic

import numpy as np
from measuring import QTUI, duration, heading, random_map, row
from terminal import Terminal

CLOCK = r"step ([\d,]+)"
PRESSES = 100


def opened(*words, columns=120, rows=40, **options):
    terminal = Terminal([*QTUI, *map(str, words)], columns=columns, rows=rows, **options)
    terminal.wait_for(CLOCK)
    return terminal


def answer_time(terminal, keys, part):
    """From a key until the last byte of the frame that changes a part of the screen."""

    def seen():
        return re.search(part, terminal.text())[0]

    before, pressed = seen(), monotonic()
    terminal.press(*keys)
    terminal.wait_for_screen(lambda: seen() != before)
    return terminal.last_byte_at - pressed


def p95(seconds):
    return duration(float(np.quantile(seconds, 0.95)))


def first_frames(folder):
    heading("First frame, at 80×24", "", "time", "÷ baseline", "bytes")
    programs = {
        "a one-line Textual app with NumPy": [
            sys.executable,
            str(Path(__file__).with_name("baseline_app.py")),
        ],
        "`qtui`": QTUI,
        "`qtui paper-1`": [*QTUI, "paper-1"],
        "`qtui` on a 500×500 map": [*QTUI, str(random_map(folder, 500))],
    }
    frames = {name: [] for name in programs}
    for _ in range(7):
        for name, argv in programs.items():
            with Terminal(argv, env={"NUMBA_CACHE_DIR": str(Path(folder, "no-cache"))}) as terminal:
                terminal.wait_for(CLOCK)
                seconds = terminal.last_byte_at - terminal.started_at
                terminal.settle()
                frames[name].append((seconds, len(terminal.raw)))
    medians = {name: np.median(found, axis=0) for name, found in frames.items()}
    baseline = next(iter(medians.values()))[0]
    for name, (seconds, sent) in medians.items():
        row(name, duration(seconds), f"{seconds / baseline:.2f}", f"{sent / 1000:.1f} kB")


def stepping(folder):
    heading("One key, at 120×40", "", "mean bytes", "most bytes", "p95", "mean CPU")
    for name, world, key in (
        ("step in `maze`", "maze", "space"),
        ("step in `maze`, in true colour", "maze", "space"),
        ("step in `paper-1`", "paper-1", "space"),
        ("step in a 500×500 map", random_map(folder, 500), "space"),
        ("step back in `paper-1`", "paper-1", "backspace"),
        ("step back in a 500×500 map", random_map(folder, 500), "backspace"),
    ):
        with opened(world, env={"COLORTERM": "truecolor"} if "true" in name else {}) as terminal:
            terminal.press(*[":goto 500", "enter"] * (key == "backspace"))
            terminal.settle(1)
            seconds, sent, used = [], [], cpu_seconds(terminal.pid)
            for _ in range(PRESSES):
                already = len(terminal.raw)
                seconds.append(answer_time(terminal, [key], CLOCK))
                terminal.settle(0.05)
                sent.append(len(terminal.raw) - already)
            cpu = duration((cpu_seconds(terminal.pid) - used) / PRESSES)
        row(name, f"{np.mean(sent) / 1000:.2f} kB", f"{max(sent) / 1000:.1f} kB", p95(seconds), cpu)


def dialogs(folder):
    heading("Dialogs and other screens, at 120×40", "", "opens in", "bytes", "a key in it, p95")
    for name, key, shows, typed in (
        ("command line", ":", "^ *:", "goto until reward"),
        ("command palette", "ctrl+p", "Type a few", "side by side"),
        ("picker", "o", "22 states", ["down"] * 12),
        ("help", "?", "Commands", ["down"] * 5),
    ):
        with opened("maze") as terminal:
            terminal.settle(1)
            already, pressed = len(terminal.raw), monotonic()
            terminal.press(key)
            terminal.wait_for(shows)
            opening = duration(terminal.last_byte_at - pressed)
            terminal.settle()
            sent, seconds = len(terminal.raw) - already, []
            for each in typed:
                pressed = monotonic()
                terminal.press(each)
                terminal.settle(0.15)
                seconds.append(terminal.last_byte_at - pressed)
        row(name, opening, f"{sent / 1000:.1f} kB", p95(seconds))


def running(folder):
    heading("Running, at 120×40", "", "")
    empty_cache = {
        "NUMBA_CACHE_DIR": str(Path(folder, "cold")),
        "XDG_CACHE_HOME": str(Path(folder, "cold")),
    }
    with opened("paper-1", env=empty_cache) as terminal:
        terminal.press("+" * 12, "p")
        terminal.wait_for("compiling")
        row(
            "keys while compiling, p95",
            p95(layer_times(terminal, lambda: "compiling" in terminal.text())),
        )
        terminal.wait_for(r"step [\d,]{10}")
        began, first = monotonic(), step_shown(terminal)
        row("keys at full speed, p95", p95(layer_times(terminal, lambda: monotonic() < began + 8)))
        row(
            "steps a second meanwhile",
            f"{(step_shown(terminal) - first) / (monotonic() - began) / 1e6:.1f} M",
        )
        terminal.press("p")
        terminal.settle(2)
        jumps = np.random.default_rng(0).integers(step_shown(terminal), size=20)
        row(
            "`:goto` in that run, p95",
            p95([answer_time(terminal, [f":goto {n}", "enter"], CLOCK) for n in jumps]),
        )
        terminal.settle(2)
        sent, used = len(terminal.raw), cpu_seconds(terminal.pid)
        terminal.pump(5)
        cpu = duration(cpu_seconds(terminal.pid) - used)
        row("paused for 5 s", f"{len(terminal.raw) - sent} bytes, {cpu} of CPU")


def pausing(folder):
    heading("A pause felt at 30 kB/s, after 8 s of play at 120×40", "", "full speed", "30 steps/s")
    tmux = ["tmux", "-u", "-S", str(Path(folder, "tmux")), "-f", os.devnull]
    for name, relay in {"directly": [], "inside tmux": [*tmux, "new"]}.items():
        for world in ("maze", "paper-1") if shutil.which("tmux") or not relay else ():
            seconds = []
            for faster in (12, 2):
                argv, env = [*relay, *QTUI, world], {"XDG_STATE_HOME": str(folder)}
                with Terminal(argv, columns=120, rows=40, rate=30_000, env=env) as terminal:
                    terminal.wait_for(CLOCK)
                    terminal.press("+" * faster, "p")
                    terminal.pump(8)
                    pressed = monotonic()
                    terminal.press("p")
                    terminal.wait_for("paused")
                    seconds.append(duration(terminal.last_byte_at - pressed))
                    terminal.press("q")  # which ends tmux too
                    terminal.wait_exit()
            row(f"`{world}`, {name}", *seconds)


def layer_times(terminal, goes_on):
    seconds = []
    while goes_on():
        seconds.append(answer_time(terminal, ["v"], r"Grid  [^─·]+"))
        terminal.pump(0.07)
    return seconds


def step_shown(terminal):
    return int(terminal.wait_for(CLOCK)[1].replace(",", ""))


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
