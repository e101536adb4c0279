"""qtui solve: a world's exact answer, or the exact values of a policy."""

from argparse import Namespace
from itertools import compress
from pathlib import Path

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.outputs import Q_TABLE, is_saved_run
from qtui.engine.planning.evaluation import start_value
from qtui.engine.planning.grading import grade
from qtui.engine.planning.policies import PolicyValues, policy_values
from qtui.engine.planning.solver import Solution, solve
from qtui.engine.runs.saved import load_run
from qtui.engine.trust import Named
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.q_files import LoadedTable, load_table, write_q
from qtui.tui.cli.opening import ABOUT_WORLD
from qtui.tui.cli.output import output_width, show, show_json
from qtui.tui.cli.parser import Parser, given
from qtui.tui.reports.solution import answer_lines


def add_arguments(parser: Parser) -> None:
    parser.introduce("WORLD [options]", "lake --gamma 0.9")
    parser.add("world", "WORLD", f"{ABOUT_WORLD}; or a saved run, to score it too", type=Named)
    parser.add("--evaluate", "FILE", "score your table of Q, of V or of actions", type=Path)
    about = "the values of a fixed policy: random, an action, or '*20*=stick; *21*=stick; hit'"
    parser.add("--policy", "RULES", about, dest="rules")
    parser.add("--gamma", "X", "γ, the discount; each world has its own default")
    parser.add_switch("--json", "print the result as JSON")
    parser.add_output("--export-q", Q_TABLE, "write the optimal Q, or the Q of --policy")
    parser.add_options(WorldOptions, "the world")


def run(args: Namespace) -> None:
    if args.rules is not None and args.evaluate:
        raise InputError("--policy and --evaluate each give a policy. Choose one")
    table: LoadedTable | None = None
    if is_saved_run(args.world):
        now = (saved := load_run(args.world, **given(args, Settings, WorldOptions))).snapshot()
        worlds, gamma, table = {0: now.world}, now.settings.gamma, LoadedTable(saved.q, "", "q")
    else:
        world = load_world(args.world, **given(args, WorldOptions))
        worlds = {0: world} | dict(world.changes)  # by the step after which each applies
        gamma = settings_for(world, {"gamma": args.gamma}).gamma
    if args.evaluate:
        table = load_table(args.evaluate, worlds[0])
    answers = {
        after: solve(each, gamma) if args.rules is None else policy_values(args.rules, each, gamma)
        for after, each in worlds.items()
    }
    if args.export_q:
        write_q(args.export_q, worlds[0], worlds[0].convert(answers[0].q))
    if args.json:
        first = _fields(answers.pop(0), table)
        later = [_fields(each, table) | {"after_step": after} for after, each in answers.items()]
        show_json(first | ({"changes": later} if later else {}))
    else:
        for after, answer in answers.items():
            show(answer_lines(answer, table, after, output_width()))


def _fields(answer: Solution | PolicyValues, table: LoadedTable | None) -> dict[str, object]:
    world = answer.world
    fields: dict[str, object] = {
        "world": world.name,
        "gamma": answer.gamma,
        "costs": world.costs,
        "start_value": world.convert(start_value(world, answer.values)),
        "states": world.state_count,
        "state_names": [world.state_name(state) for state in range(world.shape[0])],
        "action_names": world.action_names,
        "values": world.convert(answer.values),
        "q": world.convert(answer.q),
    }
    if isinstance(answer, PolicyValues):
        return fields | {"policy": answer.policy}
    actions = range(world.shape[1])
    fields |= {
        "error_bound": answer.error_bound,
        "optimal_actions": [list(compress(actions, row)) for row in answer.optimal.tolist()],
        "endless": np.flatnonzero(answer.endless),
    }
    if table:
        greedy, worst = grade(table, answer)
        fields["greedy"] = {
            "start_value": world.convert(greedy.value),
            "optimal": greedy.optimal,
            "optimal_everywhere": greedy.everywhere,
            "wrong_states": np.flatnonzero(greedy.wrong),
            "undefined_states": np.flatnonzero(greedy.undefined),
            "value_error": worst and worst.error,
            "assumed": table.note or None,
        }
    return fields
