"""How long users' files take to read, or to refuse."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from measuring import duration, heading, random_map, row, timed

from qtui.engine.errors import InputError
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.q_files import load_q


def files(folder):
    def written(name, text):
        (path := Path(folder, name)).write_text(text)
        return path

    def refusing(work):
        with suppress(InputError):
            work()
            raise AssertionError("it was not refused")

    grid = random_map(folder, 300)
    large, lake, table = load_world(grid), load_world("lake"), Path(folder, "q.csv")
    np.savetxt(table, np.random.default_rng(0).random(large.shape), delimiter=",")
    listed = "".join(f"{s},{a},{s + a + 1},1,-1\n" for s in range(25_000) for a in range(4))
    transitions = written("moves.csv", "state,action,next_state,probability,reward\n" + listed)
    line, rows = (
        written("line.csv", "0.5," * 15_000_000),
        written("rows.csv", "0,0,0,0\n" * 7_500_000),
    )
    column = written("column.txt", ".\n" * 3_900_000)
    doubling = Path(folder, "doubling.pkl")  # a tuple of 2^80 zeros
    doubling.write_bytes(b"\x80\x02K\x00q\x00" + b"h\x00\x86q\x00" * 80 + b".")
    toml = written("rows.toml", "[grid]\nrows = [" + '".",' * 1_900_000 + "]")
    numbered = "\n".join(",".join(map(str, row)) for row in np.arange(10**6).reshape(1000, -1))
    numbers = written("numbers.csv", numbered)
    jobs = {
        "a map of 90,000 cells": lambda: load_world(grid),
        "its Q-table, as CSV": lambda: load_q(table, large),
        "the same by np.loadtxt": lambda: np.loadtxt(table, delimiter=","),
        "100,000 transitions": lambda: load_world(transitions),
        "refuse a Q-table of one 60 MB line": lambda: refusing(lambda: load_q(line, lake)),
        "refuse a Q-table of 60 MB in rows": lambda: refusing(lambda: load_q(rows, lake)),
        "refuse a 7.8 MB map of one column": lambda: refusing(lambda: load_world(column)),
        "refuse a pickle that expands": lambda: refusing(lambda: load_q(doubling, lake)),
        "refuse 1,900,000 rows in TOML": lambda: refusing(lambda: load_world(toml)),
        "refuse a map of a million numbers": lambda: refusing(lambda: load_world(numbers)),
    }
    heading("Reading files", "job", "CPU time")
    for name, job in jobs.items():
        row(name, duration(timed(job)))
