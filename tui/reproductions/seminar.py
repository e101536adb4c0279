"""The seminar's claims, tested on examples 6.6 and 6.7 of Sutton and Barto."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import comparing
from qtui.engine.experiments.estimates import Curve, curve_of, difference, estimate, percentage
from qtui.engine.experiments.many_runs import ManyRuns, stops_at
from qtui.engine.experiments.plan import Plan
from qtui.engine.experiments.threads import results_of
from qtui.engine.experiments.variants import Variant, variants_of
from qtui.engine.learning.episodes import STEPS
from qtui.engine.planning.solver import solve
from qtui.engine.runs.jobs import Job
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.drawing.axis import Axis
from qtui.tui.drawing.still import Given, still
from qtui.tui.explain.stage import method_summary
from qtui.tui.numbers import counted, percent
from qtui.tui.reports.charts import Chart, chart_lines
from qtui.tui.reports.estimates import curve_table
from qtui.tui.reproductions.claims import Claim, Reproduction
from qtui.tui.text import Line, Span, paragraph

SEMINAR = "the seminar"
CLIFF_EPISODES, BIAS_EPISODES = 500, 300
TABLED_EPISODES = 20, 100, BIAS_EPISODES
BATCH = 250  # seeds

Moves = tuple[tuple[int, int], ...]  # (state, action), from the start to the goal


@dataclass(frozen=True, eq=False)
class Cliff(Reproduction):
    paths: list[list[Moves]]  # [variant, seed]: the greedy path at the end

    def lines(self, width: int) -> list[Line]:
        shown, variants = super().lines(width), self.comparisons["comparison"].plan.variants
        for variant, paths in zip(variants, self.paths, strict=True):
            moves, count = (Counter(filter(None, paths)).most_common(1) or [((), 0)])[0]
            name = Span(f"{variant.label}'s commonest greedy path", palette.STRONG)
            taken = f": {len(moves)} steps, in {percent(count / len(paths))} of seeds" * bool(count)
            lost = f"; {percent(paths.count(()) / len(paths))} never arrive" if () in paths else ""
            actions = np.zeros(variant.world.shape, bool)
            for pair in moves:
                actions[pair] = True
            shown += [[], *paragraph(width, name, taken, lost)]
            shown += still(variant.world, Given(actions=actions), width, widest=4)
        return shown


def cliff(seeds: int = 1000, threads: int | None = None) -> Job[Cliff]:
    """SARSA's safe path, and Q-learning's short one."""
    variants = variants_of("cliff", {"algo": "q,sarsa"})
    plan, world, paths = Plan(variants, range(seeds), CLIFF_EPISODES), variants[0].world, []
    comparison = yield from comparing(plan, threads)
    stops = stops_at(np.array([plan.length]), "episode", world, tables=plan.length)
    for variant in variants:  # the same runs again, since a comparison keeps no tables
        runs = ManyRuns(world, variant.settings, stops, lambda _, tables: tables, plan.runs)
        learned = yield from runs.learning(plan.seeds)
        paths.append([_greedy_path(world, q) for (q,) in learned.tables])
    q_learning, sarsa = comparison.results
    near, far = (np.array([_clearance(world, path) for path in each]) for each in paths)
    says = "SARSA earns more per episode than Q-learning."
    measure = f"SARSA's return less Q-learning's, over the last {plan.last_length} episodes"
    claims = [Claim(SEMINAR, says, measure, sarsa.against(q_learning))]
    says = "Q-learning learns the fastest way to the goal."
    shortest = percentage(q_learning.final["greedy"] == q_learning.optimum)
    claims += [Claim(SEMINAR, says, "% of seeds whose greedy path is the shortest", shortest, 50)]
    says = "SARSA learns a safer way, far from the cliff."
    measure = "rows further from the cliff than Q-learning's path, where both arrive"
    claims += [Claim(SEMINAR, says, measure, difference(far, near))]
    return Cliff(claims, {"comparison": comparison}, paths)


def _greedy_path(world: World, q: Floats) -> Moves:
    """Empty if it loops. Every move in this world is sure."""
    moves: dict[int, int] = {}
    state, best = int(world.starts.argmax()), q.argmax(axis=1).tolist()
    while state not in moves:
        moves[state] = best[state]
        outcome = world.outcomes[state, best[state], 0]
        if outcome["terminated"]:
            return tuple(moves.items())
        state = int(outcome["next_state"])
    return ()


def _clearance(world: World, path: Moves) -> float:
    """How many rows above the cliff a path runs, on average."""
    assert world.layout
    rows, columns = world.layout.shape
    places = (world.layout.place(state) for state, _ in path)
    heights = [rows - 1 - row for row, column, _ in places if 0 < column < columns - 1]
    return sum(heights) / len(heights) if heights else math.nan


class Biased(NamedTuple):
    """What one rule does in the world of maximization bias."""

    variant: Variant
    left: Curve  # the percentage of seeds that go left, by episode
    value: Curve  # Q(A, left) after each episode
    mean_left: Floats  # each seed's, over all its episodes
    mean_value: Floats


class MaxBias(NamedTuple):
    claims: list[Claim]
    rules: list[Biased]
    true_value: float  # Q*(A, left)

    def pictures(self) -> list[Chart]:
        left = [(each.variant.label, each.left) for each in self.rules]
        values = [(each.variant.label, each.value) for each in self.rules]
        least = "ε's floor", 100 * self.rules[0].variant.settings.epsilon / 2
        return [
            Chart("", "episode", "% of seeds that go left", left, least, y=Axis(0, 100)),
            Chart("", "episode", "Q(A, left)", values, ("its true value", self.true_value)),
        ]

    def lines(self, width: int) -> list[Line]:
        variant, left, *_ = self.rules[0]
        size = f"{counted(left.seeds, 'seed')} × {BIAS_EPISODES} episodes"
        heading = " · ".join([variant.world.name, *method_summary(variant.settings)[1:], size])
        shown = paragraph(width, Span(heading, palette.STRONG))
        points = {str(episode): episode - 1 for episode in TABLED_EPISODES}
        for chart in self.pictures():
            shown += [[], *chart_lines(chart, width, 14), []]
            shown += curve_table("episode", chart.curves, points)
        return shown

    def summary(self) -> dict[str, object]:
        variants = [
            {"variant": variant.name, "label": variant.label}
            | {"percent_left": left.summary(), "q_left": value.summary()}
            for variant, left, value, *_ in self.rules
        ]
        seeds = self.rules[0].left.seeds
        return {"seeds": seeds, "true_q_left": self.true_value, "variants": variants}


def max_bias(seeds: int = 10_000, threads: int | None = None) -> Job[MaxBias]:
    """Q-learning and SARSA against Double Q."""
    variants = variants_of("max-bias", {"algo": "q,sarsa,double-q"})
    world = variants[0].world
    pair = world.find_state("A"), world.find_action("left")
    rules = yield from results_of([_watching(each, *pair, seeds) for each in variants], threads)
    (*biased, double), over, claims = rules, f"over episodes 1 to {BIAS_EPISODES}", []
    for each in biased:  # Q starts at 0, above the truth, so only a value above 0 proves a bias
        says = f"{each.variant.label} overestimates, since it takes a maximum."
        measure = f"its Q(A, left) {over}, which starts at 0 and should fall"
        claims.append(Claim(SEMINAR, says, measure, estimate(each.mean_value)))
    for each in biased:
        says = f"{each.variant.label} is lured left more often than Double Q."
        measure = f"its % of episodes that go left less Double Q's, {over}"
        claims.append(Claim(SEMINAR, says, measure, difference(each.mean_left, double.mean_left)))
    says = "Double Q's value is lower than Q-learning's."
    measure = f"Q-learning's Q(A, left) less Double Q's, {over}"
    claims.append(Claim(SEMINAR, says, measure, difference(rules[0].mean_value, double.mean_value)))
    return MaxBias(claims, rules, float(solve(world).q[pair]))


def _watching(variant: Variant, state: int, action: int, seeds: int) -> Job[Biased]:
    world, episodes = variant.world, np.arange(1, BIAS_EPISODES + 1)
    stops = stops_at(episodes, "episode", world, episodes)._replace(copied_states=np.array([state]))
    runs = ManyRuns(world, variant.settings, stops, lambda _, tables: tables[:, 0, action], seeds)
    x, lefts, values, means = episodes.astype(float), [], [], []
    for first in range(0, seeds, BATCH):
        learned = yield from runs.learning(range(seeds)[first : first + BATCH])
        went_left = 100 * (learned.readings[STEPS] - 1)  # going right ends an episode a step sooner
        lefts.append(curve_of(x, went_left))
        values.append(curve_of(x, learned.tables))
        means.append([went_left.mean(axis=1), learned.tables.mean(axis=1)])
    left, value = reduce(add, lefts).within((0, 100)), reduce(add, values)
    return Biased(variant, left, value, *np.hstack(means))
