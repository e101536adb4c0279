"""qtui solve: a world's exact answer, or the exact values of a policy."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Bools, Floats
from qtui.engine.errors import InputError, located
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.outputs import Q_TABLE
from qtui.engine.planning.evaluation import evaluate, start_value
from qtui.engine.planning.grading import grade
from qtui.engine.planning.model import model_of
from qtui.engine.planning.policies import parse_policy
from qtui.engine.planning.solver import solve
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.q_files import LoadedTable, load_table, write_q
from qtui.engine.worlds.world import World
from qtui.tui.cli.destinations import check_outputs
from qtui.tui.cli.opening import is_saved_run, open_run, open_world
from qtui.tui.cli.output import Printer, show_json
from qtui.tui.cli.parser import Parser
from qtui.tui.reports.solution import (
    grade_lines,
    heading_lines,
    policy_lines,
    solution_lines,
)
from qtui.tui.text import Line

Fields = dict[str, object]


def add_arguments(parser: Parser) -> None:
    parser.add_world(also="; or a saved run, whose greedy policy is scored too")
    add = parser.add_argument
    add("--evaluate", type=Path, metavar="FILE", help="score a table of Q, of V or of actions")
    add(
        "--policy",
        dest="rules",
        metavar="RULES",
        help="the values of a fixed policy: random, an action, or '*20*=stick; *21*=stick; hit'",
    )
    parser.add_output("--export-q", Q_TABLE, "write Q*, or the Q of --policy, as .npy or .csv")
    add("--json", action="store_true", help="print the result as JSON")
    parser.add_options(Settings, "the discount (each world has its own default)", ["gamma"])
    parser.add_options(WorldOptions, "the world")


def run(args: Namespace) -> int:
    check_outputs(args, args.world, args.evaluate)
    if args.rules is not None and args.evaluate:
        raise InputError("--policy and --evaluate each give a policy. Choose one")
    stages, gamma, table = _inputs(args)
    printer = Printer()
    width = 0 if args.json else printer.width

    summaries, lines = list[Fields](), list[Line]()
    for after, world in stages:
        if width:
            lines += [[]] * bool(lines) + heading_lines(world, gamma, width, after)
        if args.rules is None:
            q, fields, report = _solved(world, gamma, table, width)
        else:
            q, fields, report = _evaluated(world, gamma, args.rules, width)
        if args.export_q and not summaries:
            write_q(args.export_q, world, world.convert(q))
        summaries.append(fields | ({"after_step": after} if after else {}))
        lines += report
    if width:
        printer.show(lines)
    else:
        show_json(summaries[0] | ({"changes": summaries[1:]} if summaries[1:] else {}))
    return 0


def _inputs(args: Namespace) -> tuple[list[tuple[int, World]], float, LoadedTable | None]:
    """The world and each that it changes into, with their steps; γ; and any table to score."""
    table: LoadedTable | None = None
    if is_saved_run(args.world):
        now = (saved := open_run(args)).snapshot()
        stages, gamma, table = [(0, now.world)], now.settings.gamma, LoadedTable(saved.q, "", "q")
    else:
        world = open_world(args)
        stages, gamma = (
            [(0, world), *world.changes],
            settings_for(world, {"gamma": args.gamma}).gamma,
        )
    return stages, gamma, load_table(args.evaluate, stages[0][1]) if args.evaluate else table


def _solved(
    world: World, gamma: float, table: LoadedTable | None, width: int
) -> tuple[Floats, Fields, list[Line]]:
    """Q*, and either the report or, with a width of 0, the fields of --json."""
    solution = solve(world, gamma)
    graded = grade(table, solution) if table else None
    if width:
        score = [[], *grade_lines(world, graded, table.note, width)] if table and graded else []
        return solution.q, {}, solution_lines(solution, width) + score
    fields = _fields(world, gamma, solution.values, solution.q) | {
        "error_bound": solution.error_bound,
        "optimal_actions": _listed(solution.optimal),
        "endless": np.flatnonzero(solution.endless),
    }
    if table and graded:
        greedy, worst = graded
        fields["greedy"] = {
            "start_value": world.convert(greedy.value),
            "optimal": greedy.optimal,
            "optimal_everywhere": greedy.everywhere,
            "wrong_states": np.flatnonzero(greedy.wrong),
            "undefined_states": np.flatnonzero(greedy.undefined),
            "value_error": worst and worst.error,
            "assumed": table.note or None,
        }
    return solution.q, fields, []


def _evaluated(
    world: World, gamma: float, rules: str, width: int
) -> tuple[Floats, Fields, list[Line]]:
    with located("--policy"):
        policy = parse_policy(rules, world)
    values = evaluate(world, policy, gamma)
    with np.errstate(invalid="ignore"):
        q = model_of(world).backup(values, gamma)
    if width:
        return q, {}, policy_lines(world, policy, values, width)
    return q, _fields(world, gamma, values, q) | {"policy": policy}, []


def _fields(world: World, gamma: float, values: Floats, q: Floats) -> Fields:
    return {
        "world": world.name,
        "gamma": gamma,
        "costs": world.costs,
        "start_value": world.convert(start_value(world, values)),
        "states": world.state_count,
        "state_names": [world.state_name(state) for state in range(world.shape[0])],
        "action_names": world.action_names,
        "values": world.convert(values),
        "q": world.convert(q),
    }


def _listed(pairs: Bools) -> list[list[int]]:
    return [[action for action, chosen in enumerate(row) if chosen] for row in pairs.tolist()]
