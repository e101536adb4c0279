"""The engine: against its peers, and for every rule and exploration."""

import time

import peers
from measuring import command, heading, per_second, row, timed

import qtui
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.rules import RULES
from qtui.engine.runs import search
from qtui.engine.runs.conditions import parse_condition
from qtui.engine.runs.jobs import finish

JOB = {"alpha": peers.ALPHA, "gamma": peers.GAMMA, "epsilon": peers.EPSILON, "max_steps": 0}


def qtui_peer(name):
    def peer(world):
        def learn(steps):
            run = qtui.Run(name, **JOB)
            finish(run.speed_up())
            began = time.process_time()
            run.train(steps=steps)
            return peers.Result(steps, time.process_time() - began, run.q)

        yield learn

    return peer


def against_peers():
    heading("Q-learning updates a CPU second", "", *peers.WORLDS)
    everyone = {name: dict.fromkeys(peers.WORLDS, peer) for name, peer in peers.PEERS.items()}
    everyone["qtui"] = {world: qtui_peer(world) for world in peers.WORLDS}
    rates = {}
    for name, by_world in everyone.items():
        rates[name] = [peers.rate(world, peer) for world, peer in by_world.items()]
        row(name, *(per_second(rate) if rate else "not installed" for rate in rates[name]))
    flags = [word for name, value in JOB.items() for word in (f"--{name.replace('_', '-')}", value)]
    whole = [1e9 / command("train", w, "--steps", 1e9, *flags).cpu_seconds for w in peers.WORLDS]
    row("`qtui train --steps 1e9`, start-up included", *map(per_second, whole))
    rates["best"] = [
        max(filter(None, both)) for both in zip(rates["jax"], rates["numba"], strict=True)
    ]
    for title, other in (
        ("the faster of JAX and numba", "best"),
        ("Gymnasium", "gymnasium"),
        ("C", "c"),
    ):
        pairs = zip(rates["qtui"], rates[other], strict=True)
        row(f"**qtui ÷ {title}**", *(f"**{ours / it:,.2f}**" if it else "" for ours, it in pairs))


def steps_a_second(world, condition=None, **options):
    run = qtui.Run(world, **options)
    finish(run.speed_up())
    conditions = [parse_condition(condition, run.world)] if condition else []

    def go_on(steps):
        if finish(search.advance(run, run.position + steps, conditions)):
            raise RuntimeError("the breakpoint must not be met")

    steps = 100_000
    while timed(lambda: go_on(steps), repeats=1) < 0.2:  # noqa: B023
        steps *= 2
    return steps / timed(lambda: go_on(steps))


def every_method():
    worlds = ("windy", "four-by-three")
    heading("Steps a CPU second, and their share of Q-learning's", "", *worlds)
    plain = [steps_a_second(world) for world in worlds]
    methods = [{"algo": name} for name in RULES] + [{"explore": name} for name in EXPLORATIONS][1:]
    methods += [{"alpha_decay": 0.7}, {"condition": "reward > 5"}]
    methods += [{"condition": "explored and state == 1 and abs(td_error) > 1e6"}]
    for options in methods:
        rates = [steps_a_second(world, **options) for world in worlds]
        ((name, value),) = options.items()
        flag = "break" if name == "condition" else name.replace("_", "-")
        shares = (f"{per_second(r)} ({r / q:.2f})" for r, q in zip(rates, plain, strict=True))
        row(f"`--{flag} {value}`", *shares)
