"""qtui solve: a world's exact answer."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.outputs import Q_TABLE
from qtui.engine.planning.solver import GreedyScore, Solution, score_greedy, solve
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.q_files import read_q, write_q
from qtui.engine.worlds.world import World
from qtui.tui.cli.destinations import check_outputs
from qtui.tui.cli.opening import is_saved_run, open_run, open_world
from qtui.tui.cli.output import Printer, show_json
from qtui.tui.cli.parser import Parser, given
from qtui.tui.reports.solution import greedy_lines, solution_lines


def add_arguments(parser: Parser) -> None:
    parser.add_world(also="; or a saved run, whose greedy policy is scored too")
    add = parser.add_argument
    add("--evaluate", type=Path, metavar="FILE", help="score a Q-table's greedy policy exactly")
    parser.add_output("--export-q", Q_TABLE, "write Q* as .npy or .csv")
    add("--json", action="store_true", help="print the result as JSON")
    parser.add_options(Settings, "the discount (each world has its own default)", ["gamma"])
    parser.add_options(WorldOptions, "the world")


def run(args: Namespace) -> int:
    check_outputs(args, args.world, args.evaluate)
    q: Floats | None
    if is_saved_run(args.world):
        saved = open_run(args)
        world, gamma, q = saved.world, saved.snapshot().settings.gamma, saved.q
    else:
        world, q = open_world(args), None
        gamma = settings_for(world, given(args, Settings)).gamma
    if args.evaluate:
        q = read_q(args.evaluate, world)
    solution = solve(world, gamma)
    greedy = None if q is None else score_greedy(world, world.convert(q), solution)
    if args.export_q:
        write_q(args.export_q, world, world.convert(solution.q))
    if args.json:
        show_json(_summary(world, solution, greedy))
    else:
        _show(world, solution, greedy, Printer(args.ascii))
    return 0


def _show(world: World, solution: Solution, greedy: GreedyScore | None, printer: Printer) -> None:
    width, ascii_only = printer.width, printer.ascii_only
    printer.show(solution_lines(world, solution, width, ascii_only))
    if greedy:
        printer.show(greedy_lines(world, greedy, width, ascii_only))


def _summary(world: World, solution: Solution, greedy: GreedyScore | None) -> dict[str, object]:
    actions = range(world.shape[1])
    summary = {
        "world": world.name,
        "gamma": solution.gamma,
        "costs": world.costs,
        "start_value": world.convert(solution.start_value),
        "states": world.state_count,
        "error_bound": solution.error_bound,
        "state_names": [world.state_name(state) for state in range(world.shape[0])],
        "action_names": world.action_names,
        "values": world.convert(solution.values),
        "q": world.convert(solution.q),
        "optimal_actions": [[a for a in actions if best[a]] for best in solution.optimal.tolist()],
        "endless": np.flatnonzero(solution.endless & world.acting),
    }
    if greedy:
        summary["greedy"] = {
            "start_value": world.convert(greedy.value),
            "optimal": greedy.optimal,
            "optimal_everywhere": greedy.everywhere,
            "wrong_states": np.flatnonzero(greedy.wrong),
            "undefined_states": np.flatnonzero(greedy.undefined),
        }
    return summary
