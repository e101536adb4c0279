"""The engine: against its peers, and for every rule and exploration."""

import time
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import peers
from measuring import command, heading, per_second, row, timed

import qtui
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.rules import RULES
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.jobs import finish

STRETCH = 5_000_000  # steps
OWN_RULE = Path(__file__).with_name("own_q_learning.py")
JOB = {"alpha": peers.ALPHA, "gamma": peers.GAMMA, "epsilon": peers.EPSILON, "max_steps": 0}


@contextmanager
def qtui_peer(name, world):
    def learn(steps):
        run = qtui.Run(name, **JOB)
        run.learner.compile().result()
        began = time.process_time()
        run.train(steps=steps)
        return peers.Result(steps, time.process_time() - began, run.q)

    yield [learn]


def against_peers():
    heading("Q-learning updates a CPU second", "", *peers.WORLDS)
    rates = [peers.rates(w, peers.PEERS | {"qtui": partial(qtui_peer, w)}) for w in peers.WORLDS]
    for name in (*peers.PEERS, "qtui"):
        row(name, *(per_second(r[name]) if name in r else "not installed" for r in rates))
    flags = [word for name, value in JOB.items() for word in (f"--{name.replace('_', '-')}", value)]
    whole = [1e9 / command("train", w, "--steps", 1e9, *flags).cpu_seconds for w in peers.WORLDS]
    row("`qtui train --steps 1e9`, start-up included", *map(per_second, whole))
    for others in (["jax", "numba"], ["gymnasium"], ["c"]):
        if present := [name for name in others if name in rates[0]]:
            ratios = (r["qtui"] / max(r[name] for name in present) for r in rates)
            title = "the faster of " * (len(present) > 1) + " and ".join(present)
            row(f"**qtui ÷ {title}**", *(f"**{x:,.{2 * (x < 100)}f}**" for x in ratios))


def stopwatch(world, condition=None, **options):
    """A function that lets one run learn on for a moment, and returns its steps a second."""
    if options.get("explore") == "decaying":  # as much exploring as at constant ε, and no less
        options |= {"epsilon_decay": 0.999999, "epsilon_floor": 0.1}
    with chdir(OWN_RULE.parent):
        run = qtui.Run(world, **options)
    run.learner.compile().result()
    conditions = [parse_condition(condition, run.world)] if condition else []

    def go_on():
        if finish(search.advance(run, run.position + STRETCH, conditions)):
            raise RuntimeError("the breakpoint must not be met")

    return lambda: STRETCH / timed(go_on, repeats=1)


def every_method():
    worlds = ("windy", "four-by-three")
    heading("Steps a CPU second, and their share of Q-learning's", "", *worlds)
    methods = [{"algo": name} for name in RULES] + [{"explore": name} for name in EXPLORATIONS][1:]
    methods += [{"algo": OWN_RULE.name}, {"alpha_decay": 0.7}, {"condition": "reward > 5"}]
    methods += [{"condition": "explored and state == 1 and abs(td_error) > 1e6"}]
    watches = [[stopwatch(world, **options) for world in worlds] for options in methods]
    rounds = [[[watch() for watch in pair] for pair in watches] for _ in range(5)]
    best = np.max(rounds, axis=0)
    for options, rates in zip(methods, best, strict=True):
        ((name, value),) = options.items()
        flag = "break" if name == "condition" else name.replace("_", "-")
        shares = (f"{per_second(r)} ({r / q:.2f})" for r, q in zip(rates, best[0], strict=True))
        row(f"`--{flag} {value}`", *shares)
