"""Each rule against the textbook's loop over `qtui trace`'s records, and against hand sums."""

import json
import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from generated import table_world

from qtui import Run, load_world
from qtui.engine.learning.rules import RULES
from qtui.engine.runs.interventions import Force

pytestmark = pytest.mark.usefixtures("interpreted")

ALPHA, GAMMA, EPSILON, INIT, N, LAMBDA = 0.3, 0.9, 0.3, 2.0, 3, 0.8
KAPPA, THETA = 0.05, 0.11


class Textbook:
    """Sutton and Barto's pseudocode on dictionaries. It shares nothing with the engine."""

    def __init__(self, world, decay=0, accumulating=False, every_visit=False):
        self.best = min if world.costs else max
        self.offered = [np.flatnonzero(row).tolist() for row in world.available]
        pairs = [(s, a) for s, actions in enumerate(self.offered) for a in actions]
        self.Q, self.Q1, self.Q2 = (dict.fromkeys(pairs, INIT) for _ in range(3))
        self.decay, self.accumulating, self.n = decay, accumulating, Counter()
        self.path, self.z, self.model, self.was_greedy = [], Counter(), {}, True
        self.every_visit, self.last_tried, self.queue = every_visit, Counter(), {}

    def alpha(self, key):
        return self.n[key] ** -self.decay if self.decay else ALPHA

    def move(self, table, pair, target, name="Q"):
        self.n[name, pair] += 1
        table[pair] += self.alpha((name, pair)) * (target - table[pair])

    def value(self, s):
        return self.best(self.Q[s, a] for a in self.offered[s])

    def greedy_target(self, t):
        return t["reward"] + (0 if t["terminated"] else GAMMA * self.value(t["next_state"]))

    def sarsa_target(self, t):
        pair = t["next_state"], t["next_action"]
        return t["reward"] + (0 if t["terminated"] else GAMMA * self.Q[pair])

    def q(self, t, pair):
        self.move(self.Q, pair, self.greedy_target(t))

    def sarsa(self, t, pair):
        self.move(self.Q, pair, self.sarsa_target(t))

    def expected_sarsa(self, t, pair):
        s, expected = t["next_state"], 0
        if not t["terminated"]:
            mean = np.mean([self.Q[s, a] for a in self.offered[s]])
            expected = EPSILON * mean + (1 - EPSILON) * self.value(s)
        self.move(self.Q, pair, t["reward"] + GAMMA * expected)

    def double_q(self, t, pair):
        own, other = (self.Q1, self.Q2) if t["table"] == 1 else (self.Q2, self.Q1)
        target, s = t["reward"], t["next_state"]
        if not t["terminated"]:
            assert own[s, t["bootstrap_action"]] == pytest.approx(
                self.best(own[s, a] for a in self.offered[s])
            )
            target += GAMMA * other[s, t["bootstrap_action"]]
        self.move(own, pair, target, t["table"])
        self.Q[pair] = (self.Q1[pair] + self.Q2[pair]) / 2

    def n_step_sarsa(self, t, pair):
        self.path.append((pair, t["reward"]))
        while len(self.path) == N or (self.path and ended(t)):
            terms = [reward for _, reward in self.path[:-1]] + [self.sarsa_target(t)]
            self.move(self.Q, self.path.pop(0)[0], sum(GAMMA**k * r for k, r in enumerate(terms)))

    def monte_carlo(self, t, pair):
        self.path.append((pair, t["reward"]))
        if ended(t):
            pairs, rewards = zip(*self.path, strict=True)
            terms, self.path = [*rewards[:-1], self.greedy_target(t)], []
            for time, each in reversed(list(enumerate(pairs))):
                if self.every_visit or each not in pairs[:time]:
                    self.move(self.Q, each, sum(GAMMA**k * r for k, r in enumerate(terms[time:])))

    def share(self, t, pair, target):
        delta = target - self.Q[pair]
        self.n["Q", pair] += 1
        self.z[pair] = self.z[pair] * self.accumulating + 1
        for each in self.z:
            self.Q[each] += self.alpha(("Q", each)) * delta * self.z[each]
            self.z[each] *= GAMMA * LAMBDA
        if ended(t):
            self.z.clear()

    def sarsa_lambda(self, t, pair):
        self.share(t, pair, self.sarsa_target(t))

    def q_lambda(self, t, pair):
        s = t["next_state"]
        greedy = ended(t) or math.isclose(self.Q[s, t["next_action"]], self.value(s), rel_tol=1e-13)
        self.share(t, pair, self.greedy_target(t))
        if not greedy:
            self.z.clear()

    def dyna_q(self, t, pair):
        self.model[pair] = t
        self.q(t, pair)
        assert len(t["updates"]) == 1 + 2
        for planned in t["updates"][1:]:
            pair = planned["state"], planned["action"]
            self.q(self.model[pair], pair)

    def dyna_q_plus(self, t, pair):
        self.model[pair], self.last_tried[pair] = t, t["step"]
        self.q(t, pair)
        assert len(t["updates"]) == 1 + 2
        for planned in t["updates"][1:]:
            s, _ = pair = planned["state"], planned["action"]
            assert any(s == visited for visited, _ in self.model)
            seen = self.model.get(pair, {"reward": 0, "next_state": s, "terminated": False})
            bonus = KAPPA * math.sqrt(t["step"] - self.last_tried[pair])
            self.q(seen | {"reward": seen["reward"] + self.best(bonus, -bonus)}, pair)

    def prioritized_sweeping(self, t, pair):
        def target(pair):
            return np.mean([self.greedy_target(seen) for seen in self.model[pair]])

        def consider(pair):
            if (priority := abs(target(pair) - self.Q[pair])) > THETA:
                self.queue[pair] = max(priority, self.queue.get(pair, 0))

        self.model.setdefault(pair, []).append(t)
        consider(pair)
        for planned in t["updates"]:
            pair = planned["state"], planned["action"]
            assert max(self.queue.values()) == pytest.approx(self.queue.pop(pair))
            self.move(self.Q, pair, target(pair))
            for earlier, seen in self.model.items():
                if any(e["next_state"] == pair[0] and not e["terminated"] for e in seen):
                    consider(earlier)
        assert len(t["updates"]) == 2 or (len(t["updates"]) < 2 and not self.queue)


def ended(record):
    return record["terminated"] or record["truncated"]


OWN_OPTIONS = {
    "n-step-sarsa": {"n_step": N},
    "sarsa-lambda": {"lambda": LAMBDA},
    "q-lambda": {"lambda": LAMBDA},
    "dyna-q": {"planning_steps": 2},
    "dyna-q-plus": {"planning_steps": 2, "kappa": KAPPA},
    "prioritized-sweeping": {"planning_steps": 2, "theta": THETA},
}


def check_against_textbook(command, name, algo, textbook, **options):
    options |= {"algo": algo, "gamma": GAMMA, "epsilon": EPSILON, "init": INIT, "max_steps": 9}
    options |= OWN_OPTIONS.get(algo, {})
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    out = command("trace --steps 400 --format jsonl", name, *flags).out
    records = [json.loads(line) for line in out.splitlines()]
    assert [record["step"] for record in records] == list(range(1, 401))
    assert any(r["truncated"] for r in records) and any(r["terminated"] for r in records)
    for record in records:
        getattr(textbook, algo.replace("-", "_"))(record, (record["state"], record["action"]))
        table = {1: textbook.Q1, 2: textbook.Q2}.get(record.get("table"), textbook.Q)
        latest = {(u["state"], u["action"]): u["q_after"] for u in record.get("updates", [record])}
        assert latest == pytest.approx({pair: table[pair] for pair in latest}), record
    run = Run(name, **options)
    run.train(steps=400)
    assert {pair: run.q[pair] for pair in textbook.Q} == pytest.approx(textbook.Q)


@pytest.mark.parametrize("algo", RULES)
def test_rule_matches_the_textbook_on_a_slippery_grid(command, algo):
    textbook = Textbook(load_world("four-by-three"))
    check_against_textbook(command, "four-by-three", algo, textbook, alpha=ALPHA)


@pytest.mark.parametrize("algo", RULES)
def test_rule_matches_the_textbook_in_costs_with_a_decaying_alpha(command, rough, algo):
    textbook = Textbook(load_world(rough), decay=0.7)
    check_against_textbook(command, rough, algo, textbook, alpha_decay=0.7)


@pytest.mark.parametrize("algo", ["sarsa-lambda", "q-lambda"])
def test_accumulating_traces_match_the_textbook(command, rough, algo):
    textbook = Textbook(load_world(rough), accumulating=True)
    check_against_textbook(command, rough, algo, textbook, alpha=ALPHA, traces="accumulating")


def test_every_visit_monte_carlo_matches_the_textbook(command, rough):
    textbook = Textbook(load_world(rough), every_visit=True)
    check_against_textbook(command, rough, "monte-carlo", textbook, alpha=ALPHA, visits="every")


def test_the_seminars_two_updates():
    run = Run("seminar")
    first, second = run.step(), run.step()
    assert (first.target, first.q_after) == pytest.approx((3 + 0.9 * 4, 4.3))
    assert (second.target, second.q_after) == pytest.approx((2 + 0.9 * 3, 4.35))


def test_mitchells_update_gives_90():
    lists = {(0, 0): [(1, 1, 0)]} | {(1, action): [(1, 2, 0, True)] for action in range(3)}
    values = np.array([[72.0, 0, 0], [63, 81, 100], [0, 0, 0]])
    assert Run(table_world(lists), q=values, alpha=1, gamma=0.9).step().q_after == 90


def driven(run, actions):
    for action in actions:
        run.intervene(Force(run.steps, action))
        run.step()
    return run.q


# The seminar's greedy episode: a2, a3 and a5 pay 3, 2 and 4, and start at 2, 4 and 3.
# Its one-step TD errors are 4.6, 0.7 and 1, and γλ is 0.45.
WITH_TRACES = 2 + 0.5 * (4.6 + 0.45 * 0.7 + 0.45**2), 4 + 0.5 * (0.7 + 0.45), 3.5


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"algo": "n-step-sarsa", "n_step": 2}, ((2 + 3 + 1.8 + 0.81 * 3) / 2, (4 + 5.6) / 2, 3.5)),
        ({"algo": "monte-carlo"}, ((2 + 3 + 1.8 + 0.81 * 4) / 2, (4 + 5.6) / 2, 3.5)),
        ({"algo": "sarsa-lambda", "lambda_": 0.5}, WITH_TRACES),
        ({"algo": "q-lambda", "lambda_": 0.5}, WITH_TRACES),
    ],
)
def test_an_episode_worked_by_hand(options, values):
    run = Run("seminar", epsilon=0, **options)
    run.train(episodes=1)
    assert (run.q[0, 1], run.q[1, 2], run.q[2, 4]) == pytest.approx(values)


def test_watkins_cuts_the_traces_at_an_action_that_is_not_greedy():
    q = driven(Run("seminar", algo="q-lambda", lambda_=0.5), [1, 2, 5])
    assert (q[0, 1], q[1, 2], q[2, 5]) == pytest.approx((4.3 + 0.5 * 0.45 * 0.7, 4.35, 0))


def test_dyna_q_replays_its_one_memory():
    step = Run("seminar", algo="dyna-q", planning_steps=2, epsilon=0).step()
    assert [update.q_after for update in step.updates] == pytest.approx([4.3, 5.45, 6.025])


LOOP = {(0, 0): [(1, 0, 1)], (0, 1): [(1, 1, 10, True)]}


def test_monte_carlo_learns_only_from_a_pairs_first_visit():
    q = driven(Run(table_world(LOOP), algo="monte-carlo", alpha=0.5, gamma=1), [0, 0, 1])
    assert q[0].tolist() == [(1 + 1 + 10) / 2, 10 / 2]


def test_every_visit_monte_carlo_learns_from_each_visit_the_last_first():
    run = Run(table_world(LOOP), algo="monte-carlo", visits="every", alpha=0.5, gamma=1)
    assert driven(run, [0, 0, 1])[0, 0] == (11 / 2 + 12) / 2


def test_monte_carlo_bootstraps_an_episode_that_is_cut_off():
    run = Run(table_world(LOOP), algo="monte-carlo", alpha=1, gamma=0.5, init=8, max_steps=2)
    assert driven(run, [0, 0])[0, 0] == 1 + 0.5 * 1 + 0.25 * 8


@pytest.mark.parametrize(
    ("options", "one_step"),
    [
        ({"algo": "n-step-sarsa", "n_step": 1}, "sarsa"),
        ({"algo": "sarsa-lambda", "lambda_": 0}, "sarsa"),
        ({"algo": "dyna-q", "planning_steps": 0}, "q"),
        ({"algo": "dyna-q-plus", "planning_steps": 0}, "q"),
    ],
)
def test_the_smallest_setting_is_the_one_step_rule(rough, options, one_step):
    general, plain = Run(rough, **options), Run(rough, algo=one_step)
    general.train(steps=500), plain.train(steps=500)
    np.testing.assert_array_equal(general.q, plain.q)


def test_q_lambda_at_0_is_q_learning_on_the_same_transitions():
    run = Run("cliff", algo="q-lambda", lambda_=0)
    actions = [step.action for step in run.events(steps=150)]
    np.testing.assert_array_equal(run.q, driven(Run("cliff"), actions))


@pytest.mark.parametrize("algo", [name for name, rule in RULES.items() if rule.commits])
def test_a_committed_action_is_the_one_taken_next(rough, algo):
    steps = list(Run(rough, algo=algo).events(steps=200))
    for step, following in pairwise(steps):
        assert (step.next_action is None) == step.terminated
        if not (step.terminated or step.truncated):
            assert (following.state, following.action) == (step.next_state, step.next_action)


def test_double_qs_coin_is_fair():
    tables = [step.updates[0].table for step in Run("cliff", algo="double-q").events(steps=2000)]
    assert tables.count(1) == pytest.approx(1000, abs=4 * math.sqrt(500))


def test_dyna_q_draws_a_visited_state_and_then_an_action_tried_there():
    world = table_world({(0, 0): [(1, 0, 0)], (0, 1): [(1, 1, 0)], (1, 0): [(1, 2, 1, True)]})
    run = Run(world, algo="dyna-q", planning_steps=2000)
    driven(run, [0, 1, 0])
    drawn = Counter(update.pair for update in run.recent[-1].updates[1:])
    assert drawn == pytest.approx({(0, 0): 500, (0, 1): 500, (1, 0): 1000}, abs=90)


def test_dyna_q_plus_draws_a_visited_state_and_then_any_action():
    world = table_world({(0, 0): [(1, 0, 0)], (0, 1): [(1, 1, 0)], (1, 0): [(1, 2, 1, True)]})
    run = Run(world, algo="dyna-q-plus", planning_steps=2000)
    driven(run, [0])
    drawn = Counter(update.pair for update in run.recent[-1].updates[1:])
    assert drawn == pytest.approx({(0, 0): 1000, (0, 1): 1000}, abs=90)


def test_a_trace_is_dropped_once_it_has_faded_below_1e_12():
    corridor = table_world({(s, 0): [(1, s + 1, -1, s == 59)] for s in range(60)})
    *_, last = Run(corridor, algo="sarsa-lambda", lambda_=0.5, gamma=1).events(steps=50)
    assert [update.trace for update in last.updates] == [0.5**k for k in range(40)]


def test_policy_changed_means_that_the_greedy_actions_changed(rough):
    run = Run(rough)
    before = run.q
    for _ in range(150):
        update, after = run.step().updates[0], run.q
        greedy = [(q[update.state] == np.nanmin(q[update.state])).tolist() for q in (before, after)]
        assert update.policy_changed == (greedy[0] != greedy[1])
        before = after
