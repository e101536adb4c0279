"""An explanation says the true thing in each special case, and says it only then."""

import re

import numpy as np
import pytest
from generated import grid_world, table_world
from scipy.special import softmax

from qtui import Run
from qtui.engine.runs.interventions import Change, Force
from qtui.tui.explain.stage import Words
from qtui.tui.explain.step import StepStory, summary


def driven(told, run, *actions):
    """The explanation of the last of some actions taken by hand."""
    for action in actions:
        run.intervene(Force(run.steps, action))
        [(_, story)] = told(run, 1)
    return story


def test_each_remark_appears_exactly_when_it_is_true(told):
    run, last, seen, written = Run("maze", max_steps=12), None, set(), set()
    for step, story in told(run, 300):
        values, update = step.decision.values, step.updates[0]
        assumed = last and step.episode_step > 1 and last.next_values[0]
        if update.td_error:
            fallback = update.pair not in written and update.q_before == -20
            written.add(update.pair)
            assert ("only the fallback" in story) == fallback
        facts = {
            "so explore at random": step.decision.draw < 0.2,
            "a greedy action too": step.explored and values[step.action] == values.max(),
            "picked at random": not step.explored and (values == values.max()).sum() > 1,
            "slipped": step.slip != "",
            "no next value is added": step.terminated,
            "so the next value counts": step.truncated,
            "off-policy: behaviour is ε-greedy, the target is greedy": step.step == 1,
            "the last target assumed": np.ndim(assumed)
            and assumed[step.action] < assumed.max()
            and values[step.action] < values.max(),
            "instead of the greedy": values[step.action] < values.max(),
            "TD error 0:": step.target == step.q_before,
        }
        assert {r for r in facts if r in story} == {r for r, true in facts.items() if true}, story
        seen |= {remark for remark in facts if remark in story}
        last = step
    assert seen == facts.keys()


@pytest.mark.parametrize(
    "options", [{"epsilon": 0.3}, {"explore": "decaying", "epsilon_decay": 0.9, "epsilon_floor": 0}]
)
def test_the_printed_draw_stands_to_epsilon_as_printed(told, options):
    for step, story in told(Run("seminar", **options), 600):
        drew, sign, epsilon = re.search(r"random number (\S+) (.) ε (\S+),", story).groups()
        assert (float(drew) < float(epsilon.replace("−", "-"))) == (sign == "<") == step.explored
        assert float(drew) == pytest.approx(step.decision.draw, abs=0.01)


def test_a_vanishing_epsilon_leaves_the_draw_short(told):
    stories = [story.splitlines()[0] for _, story in told(Run("seminar", epsilon=1e-320), 200)]
    assert max(map(len, stories)) < 80


def with_a_choice(stories):
    for step, story in stories:
        has_choice = np.isfinite(step.decision.values).sum() > 1
        assert ("there is only one action" in story) != has_choice
        if has_choice:
            yield step, story


def test_boltzmann_shows_its_probabilities_in_a_cost_world(told, rough):
    for step, story in with_a_choice(told(Run(rough, explore="boltzmann", tau=2), 40)):
        shown = [float(share) for share in re.findall(r"([\d.]+) %", story)]
        costs = -step.decision.values[np.isfinite(step.decision.values)]
        assert "softmax(−Q/τ)" in story and shown == pytest.approx(
            100 * softmax(-costs / 2), abs=0.5
        )


@pytest.mark.parametrize("explore", ["noise", "ucb"])
def test_the_lowest_score_shown_is_the_one_chosen_in_a_cost_world(told, rough, explore):
    for _, story in with_a_choice(told(Run(rough, explore=explore), 60)):
        listing = story.splitlines()[0].rpartition(": ")[2].replace("untried", "-inf")
        scores = {a: float(s) for a, s in map(str.split, listing.replace("−", "-").split(", "))}
        chosen = re.search(r"(?:lowest score|untried action): (\w+)", story)[1]
        assert scores[chosen] == min(scores.values())


def test_a_cost_world_speaks_of_costs_and_min(told):
    stories = "".join(story for _, story in told(Run("paper-1"), 20))
    assert "c + γ × min Q(s′,·) = 1 + 1 × " in stories
    assert not re.search(r"reward|\bmax", stories)


def test_q_learning_is_compared_with_sarsa_where_the_agent_strays(told):
    run = Run("seminar", epsilon=0)
    assert "SARSA" not in driven(told, run, 1)
    story = driven(told, run, 3)
    assert "off-policy: the last target assumed a3" in story
    assert "SARSA's target would have been 3.9, not 6.6" in story


def test_sarsa_is_compared_with_q_learning_only_where_its_next_action_is_not_greedy(told):
    stories = list(told(Run("seminar", algo="sarsa", epsilon=0.5), 60))
    for step, story in stories[1:]:
        values = step.next_values[0]
        differs = not step.terminated and values[step.next_action] < values.max()
        assert ("Q-learning would assume" in story) == ("on-policy" in story) == differs
    assert any("Q-learning would assume a3" in story for _, story in stories)


def test_forcing_an_action_leaves_sarsas_update(told):
    run = Run("seminar", algo="sarsa", epsilon=0)
    first = driven(told, run, 1)
    assert "on-policy" in first
    second = driven(told, run, 3)
    assert "chosen by hand: a4" in second and "assumed a3; that update stands" in second


def test_sarsas_next_action_at_the_step_limit_is_only_for_the_target(told):
    assert "never taken" in driven(told, Run("seminar", algo="sarsa", max_steps=1), 1)


def test_double_q_names_its_tables(told):
    for step, story in told(Run("cliff", algo="double-q"), 60):
        own, other = ("Q₁", "Q₂") if step.updates[0].table == 1 else ("Q₂", "Q₁")
        assert f"{own}(s,a) ← {own}(s,a)" in story and f"γ × {other}(s′,a*)" in story
        values = step.next_values[step.updates[0].table]
        assert ("won a tie" in story) == ((values == values.max()).sum() > 1)
        assert "SARSA" not in story


def test_watkins_says_when_traces_are_cut(told):
    for step, story in told(Run("cliff", algo="q-lambda", epsilon=0.5), 80):
        if "traces are cut" in story:
            assert len(step.updates) == 1 and step.explored
    assert "traces are cut" in driven(told, Run("seminar", algo="q-lambda"), 1, 3)


def test_a_multi_step_target_lists_its_rewards(told):
    stories = [story for _, story in told(Run("seminar", algo="n-step-sarsa", epsilon=0), 3)]
    assert "holding 2 rewards of the 4" in stories[1]
    assert "Σ from s1 a2: 1 × 3 + 0.9 × 2 + 0.81 × 4 = 8.04" in stories[2]


def test_a_later_change_of_gamma_does_not_rewrite_the_last_sum(interpreted):
    run = Run("seminar", algo="n-step-sarsa", epsilon=0)
    run.goto(3)
    run.intervene(Change(3, "gamma", 0.5))
    story = StepStory(run.recent, Words(run.world), run.snapshot().settings)
    assert "0.25 × 4" not in "".join(s.text for _, rs in story.stages for r in rs for s in r.spans)


LOOP = table_world({(0, 0): [(1, 0, 0)], (0, 1): [(1, 1, 0, True)]})


@pytest.mark.parametrize(
    ("world", "options", "action", "reason"),
    [
        (LOOP, {}, 0, "no reward has spread this far yet"),
        (LOOP, {}, 1, "no reward here, and none can follow"),
        (LOOP, {"init": 5}, 0, "the old value already equals the target"),
        (grid_world(["S.G"]), {"init": "boundaries"}, 1, "the starting value already equals"),
    ],
)
def test_why_a_td_error_is_0(told, world, options, action, reason):
    assert f"TD error 0: {reason}" in driven(told, Run(world, **options), action)


def test_stages_reveal_updates_one_at_a_time(interpreted):
    run = Run("seminar", algo="dyna-q", planning_steps=2)
    story = StepStory([run.step()], Words(run.world), run.settings)
    assert [stage.label for stage in story.stages] == ["choose", "observe", "target", "update"]
    assert [story.updates_made(shown + 1) for shown in range(story.length)] == [0, 0, 0, 1, 2, 3]


def test_a_step_on_one_line(interpreted):
    run = Run("seminar")
    assert summary(run.step(), Words(run.world)).endswith("s1 a2 → s2, reward +3, Q 2 → 4.3")


def test_a_td_error_too_small_to_show_is_called_almost_0(told):
    run = Run(grid_world(["S.G"]), q=np.full((3, 4), -1 + 1e-13))
    story = driven(told, run, 1, 1)
    assert "TD error ≈ 0: the old value almost equals the target" in story and "e−" not in story


def test_dyna_q_plus_shows_each_bonus(told):
    run = Run("seminar", algo="dyna-q-plus", kappa=0.5, planning_steps=30, epsilon=0)
    *_, (_, story) = told(run, 2, further=30)
    assert "last tried 1 step ago: bonus 0.5 × √1 = 0.5" in story
    assert "never tried, so taken to stay put: bonus 0.5 × √2 = 0.707" in story


def test_prioritized_sweeping_shows_its_queue(told):
    options = {"algo": "prioritized-sweeping", "alpha": 1, "gamma": 0.5, "planning_steps": 2}
    run = Run(grid_world(["S..G"], step_reward=0, goal_reward=1), **options)
    assert "within θ" in (idle := driven(told, run, 0, 1, 0, 1, 0)) and "no update" in idle
    story = driven(told, run, 1)
    assert "(0,2) right is 1 off its target, over θ" in story
    assert "queue: (0,1) right 0.5, (0,2) up 0.5\n" in story
    assert story.endswith("queue: (0,2) up 0.5, (0,0) right 0.25, 1 more")


def test_monte_carlo_says_how_many_repeats_it_skips(told):
    assert "skip 2 repeats" in driven(told, Run(LOOP, algo="monte-carlo"), 0, 0, 0, 1)
    assert "skip" not in driven(told, Run(LOOP, algo="monte-carlo", visits="every"), 0, 0, 0, 1)
