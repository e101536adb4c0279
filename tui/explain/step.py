"""A learning step, stage by stage: choose, observe, target, update.

Nothing here knows any one rule. It reads the tape, and prints the rule's own sentences.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import mul
from typing import Literal

from qtui.engine.learning.agent import NONE
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.tape import About
from qtui.engine.learning.update import ALL_OUTCOMES, AVERAGE, BEST
from qtui.engine.runs.events import Step, Update, best_of
from qtui.engine.speedup.prelude import Prelude
from qtui.tui import palette
from qtui.tui.explain.choice import explain_choice
from qtui.tui.explain.equations import Equations, weighted_sum
from qtui.tui.explain.move import ending, mishaps, moved
from qtui.tui.explain.notes import arguments, lines_run, notes_of, said
from qtui.tui.explain.policies import assumed_actions, broken_assumption, policies
from qtui.tui.explain.stage import TABLES, Remark, Stage, Words, evidence, reason, working
from qtui.tui.numbers import counted, decimals_for, number
from qtui.tui.text import Span, joined, line

SPARE_DECIMALS = 2  # beyond those that an answer is marked to


@dataclass(frozen=True)
class StepStory:
    """Its stages work out the step's first update; each further update is one more stage."""

    recent: Sequence[Step]  # ending with the step to explain
    words: Words
    settings: Settings
    prelude: Prelude | None = None
    knows_behaviour: bool = True

    @property
    def step(self) -> Step:
        return self.recent[-1]

    @cached_property
    def stages(self) -> list[Stage]:
        step, words = self.step, self.words
        seen = [moved(step, words), ending(step, words)]
        seen = seen if words.world.layout else [joined(", ", seen)]  # a grid's ending is longer
        observed = [working(each) for each in seen if each]
        stages = [Stage("choose", self._choose()), Stage("observe", observed)]
        if step.next_decision:
            picked = explain_choice(step.next_decision, self.settings.exploration, words)
            if step.truncated:
                picked.append(reason("it is never taken, since the episode is over"))
            stages.append(Stage("pick a′", picked))
        own = notes_of(step, About.STEP)
        for label, notes in groupby(own, lambda note: note.sentence.label):
            stages.append(Stage(label, list(map(working, said(notes, words)))))
        if not step.updates:
            waits = [*lines_run(step, self.settings.rule, 0), working("no update in this step")]
            return stages if own else [*stages, Stage("wait", waits)]
        equations = Equations(step.updates[0], words.world)
        target, pair = self._target(equations), equations.update.pair
        target[1:1] = self._said(About.TARGET, 0)
        if pair != (step.state, step.action):
            target.insert(0, working("s,a is ", Span(words.pair(*pair), palette.UPDATED)))
        return [*stages, Stage("target", target), Stage("update", self._update(equations))]

    @property
    def length(self) -> int:
        """How many stages there are, further updates included."""
        return len(self.stages) + max(0, len(self.step.updates) - 1)

    def updates_made(self, revealed: int) -> int:
        """How many updates the first `revealed` stages include."""
        return max(0, revealed - len(self.stages) + 1)

    @property
    def further_label(self) -> str:
        return further.label if (further := self.settings.rule.further) else ""

    def further(self, index: int) -> Stage:
        """An update after the first, in short, with what the rule says about it."""
        update = self.step.updates[index]
        equations, pair = Equations(update, self.words.world), self.words.pair(*update.pair)
        if equations.by_trace:
            sums = [working(f"{pair}: ", equations.update_line())]
        else:
            value = working(f"{TABLES[update.table]} = ", equations.update_line())
            sums = [working(f"{pair}: target ", equations.target_line()), value]
        lines = lines_run(self.step, self.settings.rule, index)
        before, after = self._said(About.TARGET, index), self._afterwards(index + 1)
        return Stage(self.further_label, [*lines, sums[0], *before, *sums[1:], *after])

    def _said(self, about: About, updates_made: int | None = None) -> list[Remark]:
        return list(map(evidence, said(notes_of(self.step, about, updates_made), self.words)))

    def _afterwards(self, updates_made: int) -> list[Remark]:
        """What a rule said after an update, or the lines that it ran after its last."""
        is_last = updates_made == len(self.step.updates)
        lines = lines_run(self.step, self.settings.rule, updates_made) if is_last else []
        return [*self._said(About.RESULT, updates_made), *lines]

    def _choose(self) -> list[Remark]:
        step, words, rule = self.step, self.words, self.settings.rule
        action = Span(words.action(step.action), palette.STRONG)
        if step.decision:
            remarks = explain_choice(step.decision, self.settings.exploration, words)
        elif step.forced:
            remarks = [working("chosen by hand: ", action)]
        elif rule.commits and step.episode_step > 1:
            how = line(", ", Span("exploring", palette.EXPLORED)) if step.explored else []
            remarks = [working("take the a′ picked in the last step: ", action, how)]
        else:
            remarks = [working(action)]
        remarks += self._said(About.CHOICE)
        if len(self.recent) > 1:
            remarks += broken_assumption(self.recent[-2], step, rule, words)
        return remarks

    def _target(self, equations: Equations) -> list[Remark]:
        update, words, rule = equations.update, self.words, self.settings.rule
        if update.span == 0:
            given = arguments(self.step, update, self.settings, words) if rule.given else []
            result = working(f"{rule.label} gives ", equations.target_line())
            units = [reason("the file works in rewards, which are −cost")] * words.world.costs
            return [*given, *lines_run(self.step, rule, 0), result, *units]
        rewards = Span(words.r if update.span == 1 else f"Σ γ^k {words.r}", palette.REWARD)
        if update.next_state == NONE:
            why = reason("the episode ends there, so no next value is added")
            return [working(rewards, " = ", equations.target_line()), *self._sum(update), why]
        formula = words.formula(rule.next_value).replace("Q", TABLES[update.next_table])
        if update.next_state == ALL_OUTCOMES:
            rewards, formula = rewards._replace(text=f"mean {words.r}"), f"Σ p × {formula}"
        discount = "γ" if update.span == 1 else f"γ^{update.span}"
        symbols = line(rewards, f" + {discount} × ", Span(formula, palette.BOOTSTRAP), " = ")
        numbers = equations.target_line()
        remarks = [Remark(symbols + numbers, brief=numbers), *self._sum(update)]
        remarks += self._next_value(update)
        if self.step.truncated and update.next_state == self.step.next_state:
            remarks.append(reason("only the step limit ended it, so the next value counts"))
        behaviour = self.settings.exploration.label if self.knows_behaviour else None
        return remarks + policies(self.step, rule, behaviour, words)

    def _sum(self, update: Update) -> list[Remark]:
        """The rewards in a target of several steps."""
        if update.span == 1:
            return []
        first, convert = self.words.pair(*update.pair), self.words.world.convert
        total = convert(update.rewards)
        rewards = [convert(step.reward) for step in self.recent[-update.span :]]
        discounts = [self.settings.gamma**k for k in range(len(rewards))]
        adds_up = math.isclose(sum(map(mul, discounts, rewards)), total)  # γ may have been changed
        if adds_up and update.span <= min(4, len(self.recent)):
            return [reason(f"Σ from {first}: ", weighted_sum(discounts, rewards, total))]
        return [reason(f"Σ runs over the {update.span} steps from {first}")]

    def _next_value(self, update: Update) -> list[Remark]:
        """Where the target's next value came from."""
        step, words, picks = self.step, self.words, self.settings.rule.picks
        if update.next_state == ALL_OUTCOMES:
            return [reason("p is how often the pair has led to each next state")]
        state, actions = words.world.state_name(update.next_state), assumed_actions(step, update)
        assumed = Span(words.actions(actions), palette.BOOTSTRAP)
        if picks:
            tied = len(best_of(step.next_values[update.table])) > 1
            how = picks.format(Q=TABLES[update.table])
            return [reason(f"{how}: ", assumed, " (won a tie)" if tied else "")]
        if update.next_action == BEST and 0 < len(actions) <= 2:
            has_rivals = len(actions) < len(words.world.offered(update.next_state))
            return [reason(f"the greedy action in {state}: ", assumed)] if has_rivals else []
        if update.next_action == AVERAGE and step.next_policy is not None:
            likely, convert = step.next_policy > 0, words.world.convert
            if self.settings.rule.averages and 1 < likely.sum() <= 6:
                values = convert(step.next_values[0][likely]).tolist()
                terms = step.next_policy[likely].tolist(), values
                return [reason("Σ: ", weighted_sum(*terms, convert(update.next_value)))]
        return []

    def _update(self, equations: Equations) -> list[Remark]:
        update, further = equations.update, self.settings.rule.further
        own = Span(f"{TABLES[update.table]}(s,a)", palette.UPDATED)
        change = line("TD error × trace") if equations.by_trace else line("(target − ", own, ")")
        facts = [f"TD error {equations.td_error_text()}{self._why_zero(equations)}"]
        if self._start_of(update) == "fallback":
            facts.append("the old value was only the fallback")
        elif update.policy_changed:
            facts.append("the set of greedy actions changes")
        numbers = equations.update_line()
        remarks = [
            Remark(line(own, " ← ", own, " + α × ", change), brief=[]),
            Remark(line(" " * len(own.text), " = ", numbers), brief=numbers),
            reason("; ".join(facts)),
            *self._afterwards(1),
        ]
        if further and len(self.step.updates) > 1:
            remarks.append(reason(self.words.formula(further.says)))
        return remarks

    def _why_zero(self, equations: Equations) -> str:
        update = equations.update
        if update.td_error != 0:
            return ": the old value almost equals the target" if equations.is_settled else ""
        if update.span == 1 and update.rewards == 0 == update.next_value:
            nothing = f": no {'cost' if self.words.world.costs else 'reward'} "
            ended = update.next_state == NONE
            return nothing + ("here, and none can follow" if ended else "has spread this far yet")
        if self._start_of(update) == "probed":
            return ": the starting value already equals the target"
        return ": the old value already equals the target"

    def _start_of(self, update: Update) -> Literal["probed", "fallback"] | None:
        """Where the old value came from, if it is still the one that the prelude gave."""
        if not self.prelude or update.q_before != self.prelude.q[update.pair]:
            return None
        return "fallback" if self.prelude.fallbacks[update.pair] else "probed"


def summary(step: Step, words: Words) -> str:
    """An earlier step on one line."""
    move = f"{words.pair(step.state, step.action)} → {words.world.state_name(step.next_state)}"
    facts = [words.payoff(step.reward).text, *["explored"] * step.explored]
    facts += [mishap.split()[0] for mishap in mishaps(step, words.world)]
    facts += ["ended"] * step.terminated
    if len(step.updates) == 1:
        update = step.updates[0]
        facts.append(f"Q {words.value(update.q_before)} → {words.value(update.q_after)}")
    else:
        facts.append(counted(len(step.updates), "update"))
    return f"{step.step:<8,} {move}, {', '.join(facts)}"


def question(story: StepStory) -> list[Stage]:
    """A step's target and update with their results hidden, and all that it takes to find them."""
    step, words, update = story.step, story.words, story.step.updates[0]
    world, hidden = words.world, Span(" = ?", palette.STRONG)
    places = max(4, decimals_for([update.target, update.q_after]) + SPARE_DECIMALS)
    offered = world.offered(step.next_state)

    def listing(name: str, values: list[float]) -> list[Span]:
        items = (f"{words.action(a)} {number(values[a], places)}" for a in offered)
        return [Span(f"{name}: ", palette.BOOTSTRAP), *joined(", ", items)]

    names = ["Q₁(s′,·)", "Q₂(s′,·)"] if update.table else ["Q(s′,·)"]
    rows = world.convert(step.next_values[-len(names) :]).tolist()
    given = [working(listing(name, row)) for name, row in zip(names, rows, strict=True) if offered]
    if update.next_action == AVERAGE and step.next_policy is not None:
        given.append(working(listing("π(·|s′)", step.next_policy.tolist())))
    own = TABLES[update.table] + "(s,a)"
    old = Span(f"{own} {number(world.convert(update.q_before), places)}", palette.UPDATED)
    factors = f", α {number(update.alpha, 6)}, γ {story.settings.gamma:g}"
    formula = f"{words.r} + γ × {words.formula(story.settings.rule.next_value)}"
    formula = formula.replace("Q", TABLES[update.next_table])
    if (picks := story.settings.rule.picks) and update.next_action >= 0:
        tied = len(best_of(step.next_values[update.table])) > 1
        winner = f"; the tie went to {words.action(update.next_action)}" if tied else ""
        given.append(working(picks.format(Q=TABLES[update.table]), winner))
    return [
        Stage("given", [working(old, factors), *given]),
        Stage("target", [working(f"{formula}, or {words.r} alone at an end", hidden)]),
        Stage("update", [working(f"{own} + α × (target − {own})", hidden)]),
    ]
