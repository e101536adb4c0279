"""A learning step, stage by stage: choose, observe, target, update."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import mul

from qtui.engine.learning.agent import NONE
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.update import AVERAGE, BEST
from qtui.engine.runs.events import Step, Update, best_of
from qtui.engine.speedup.prelude import Prelude
from qtui.tui import palette
from qtui.tui.explain.choice import explain_choice
from qtui.tui.explain.equations import Equations, weighted_sum
from qtui.tui.explain.stage import TABLES, Remark, Stage, Words, aside, equation, reason, working
from qtui.tui.numbers import counted, number
from qtui.tui.text import Line, Span, joined, line

_FURTHER = {
    "trace": "each earlier pair moves by α × this TD error × its own trace",
    "planning": "then remembered steps, drawn at random, are replayed",
    "earlier": "each earlier pair learns from the return after its first visit",
    "later": "the pairs still waiting learn from the shorter sums that are left",
}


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
        step, exploration = self.step, self.settings.exploration
        stages = [Stage("choose", self._choose()), Stage("observe", [working(self._observe())])]
        if step.next_decision:
            picked = explain_choice(step.next_decision, exploration, self.words)
            if step.truncated:
                picked.append(reason("it is never taken, since the episode is over"))
            stages.append(Stage("pick a′", picked))
        if not step.updates:
            return [*stages, Stage("wait", [working(self._wait())])]
        equations = Equations(step.updates[0], self.words.world)
        target, update = self._target(equations), self._update(equations)
        return [*stages, Stage("target", target), Stage("update", update)]

    @property
    def length(self) -> int:
        """How many stages there are, further updates included."""
        return len(self.stages) + max(0, len(self.step.updates) - 1)

    def updates_made(self, revealed: int) -> int:
        """How many updates the first `revealed` stages include."""
        return max(0, revealed - len(self.stages) + 1)

    def further(self, index: int) -> Stage:
        """An update after the first, on one line."""
        update = self.step.updates[index]
        equations, pair = Equations(update, self.words.world), self.words.pair(*update.pair)
        target = [] if equations.by_trace else line("target ", equations.target_line(), ", so ")
        remark = working(f"{pair}: ", target, equations.update_line())
        return Stage(self.settings.rule.further, [remark])

    def _choose(self) -> list[Remark]:
        step, words = self.step, self.words
        action = Span(words.action(step.action), palette.STRONG)
        if step.decision:
            remarks = explain_choice(step.decision, self.settings.exploration, words)
        elif step.forced:
            remarks = [working("chosen by hand: ", action)]
        elif self.settings.rule.commits and step.episode_step > 1:
            how = line(", ", Span("exploring", palette.ALERT)) if step.explored else []
            remarks = [working(action, ", picked as a′ in the last step", how)]
        else:
            remarks = [working(action)]
        return remarks + self._broken_assumption()

    def _broken_assumption(self) -> list[Remark]:
        """Where the action really taken is not the one that the last target assumed."""
        step, words = self.step, self.words
        if step.episode_step == 1 or len(self.recent) < 2 or not self.recent[-2].updates:
            return []
        last = self.recent[-2]
        assumed = assumed_actions(last, last.updates[0])
        if not assumed or step.action in assumed:
            return []
        remark = f"the last target assumed {words.actions(assumed)}"
        if self.settings.rule.on_policy:
            return [reason(f"{remark}; that update stands")]
        if "traces" in self.settings.rule.uses:
            return [reason(f"{remark}, so the traces are cut")]
        if self.settings.rule.tables > 1:  # SARSA has no target to compare across two tables
            return [reason(remark)]
        sarsa = words.value(last.target_if(step.action))
        return [reason(f"{remark}; SARSA's target would have been {sarsa}")]

    def _observe(self) -> Line:
        step = self.step
        moved = self.words.move(step)
        end = "the episode ends" if step.terminated else "out of steps" if step.truncated else ""
        return joined(", ", [moved, end and Span(end, palette.GOOD)])

    def _wait(self) -> str:
        held = counted(self.step.episode_step, "cost" if self.words.world.costs else "reward")
        if "n_step" in self.settings.rule.uses:
            return (
                f"no update yet: holding {held} of the {self.settings.n_step} that a target needs"
            )
        return f"no update yet: holding {held} until the episode ends and its returns are known"

    def _target(self, equations: Equations) -> list[Remark]:
        update, words = equations.update, self.words
        rewards = Span(words.r if update.span == 1 else f"Σ γ^k {words.r}", palette.REWARD)
        if update.next_state == NONE:
            why = reason("no bootstrap: the episode terminated, so nothing follows")
            return [working(rewards, " = ", equations.target_line()), *self._sum(update), why]
        formula = words.formula(self.settings.rule.next_value)
        if update.table:
            formula = formula.replace("Q", TABLES[3 - update.table])
        discount = "γ" if update.span == 1 else f"γ^{update.span}"
        formula_line = line(rewards, f" + {discount} × ", Span(formula, palette.BOOTSTRAP))
        remarks = [equation(line(formula_line, " = "), equations.target_line()), *self._sum(update)]
        if self.step.truncated:
            remarks.append(
                reason("still bootstraps: the step limit ended the episode, not the world")
            )
        return remarks + self._policies(update)

    def _sum(self, update: Update) -> list[Remark]:
        """The rewards in a target of several steps."""
        if update.span == 1:
            return []
        first = self.words.pair(update.state, update.action)
        text = f"Σ runs over the {update.span} steps from {first}"
        if update.span > min(4, len(self.recent)):
            return [reason(text)]
        convert = self.words.world.convert
        rewards = [convert(step.reward) for step in self.recent[-update.span :]]
        discounts = [self.settings.gamma**k for k in range(update.span)]
        if not math.isclose(sum(map(mul, discounts, rewards)), convert(update.rewards)):
            return [reason(text)]  # γ has been changed since
        return [
            reason(f"Σ from {first}: ", weighted_sum(discounts, rewards, convert(update.rewards)))
        ]

    def _policies(self, update: Update) -> list[Remark]:
        """The seminar's distinction: the policy that behaves, and the one the target assumes."""
        step, words, behaviour = self.step, self.words, self.settings.exploration.label
        actions = assumed_actions(step, update)
        assumed = Span("a tie" if len(actions) > 1 else words.actions(actions), palette.BOOTSTRAP)
        values = step.next_values[0]
        if update.table:
            own, other = TABLES[update.table], TABLES[3 - update.table]
            picks = line(
                f"the coin chose {own}, whose best is a* = ", assumed, f"; {other} values it"
            )
            remarks = [reason("off-policy: ", picks)]
            if len(best_of(step.next_values[update.table])) > 1:
                remarks.append(aside("a* won a tie, broken at random"))
            return remarks
        if not self.settings.rule.on_policy:
            target = line("greedy (", assumed, ")") if assumed.text else line("greedy")
            behaving = f"behaviour policy {behaviour}, " if self.knows_behaviour else ""
            return [reason(f"off-policy: {behaving}target policy ", target), *self._sarsa_range()]
        if update.next_action == BEST:
            return []
        both = f"both {behaviour}" if self.knows_behaviour else "the same"
        on = f"on-policy: behaviour and target policy are {both}"
        remarks = [reason(on, " (", assumed, ")") if assumed.text else reason(on)]
        if update.next_action == AVERAGE and step.next_policy is not None:
            likely, convert = step.next_policy > 0, words.world.convert
            if likely.sum() <= 6:
                terms = step.next_policy[likely].tolist(), convert(values[likely]).tolist()
                remarks.insert(0, reason("Σ: ", weighted_sum(*terms, convert(update.next_value))))
        if update.span == 1 and (best := best_of(values)):
            rival = words.value(step.target_if(best[0]))
            remarks.append(aside(f"Q-learning would assume {words.actions(best)}: target {rival}"))
        return remarks

    def _sarsa_range(self) -> list[Remark]:
        step, words = self.step, self.words
        offered = words.world.offered(step.next_state)
        if step.next_action is not None:
            target = words.value(step.target_if(step.next_action))
            return [aside(f"SARSA would assume {words.action(step.next_action)}: target {target}")]
        targets = sorted(words.world.convert(step.target_if(action)) for action in offered)
        if not targets or targets[0] == targets[-1]:
            return [aside("SARSA's target would be the same, whichever action came next")]
        low, high = number(targets[0]), number(targets[-1])
        return [aside(f"SARSA's target would be {low} to {high}, depending on the next action")]

    def _update(self, equations: Equations) -> list[Remark]:
        update = equations.update
        own = Span(f"{TABLES[update.table]}(s,a)", palette.UPDATED)
        change = line("TD error × trace") if equations.by_trace else line("(target − ", own, ")")
        notes = [f"TD error {equations.td_error_text()}{self._why_zero(update)}"]
        if update.pair != (self.step.state, self.step.action):
            notes.insert(0, f"s,a is {self.words.pair(update.state, update.action)}")
        if self._was_fallback(update):
            notes.append("the old value was only the fallback")
        elif update.policy_changed:
            notes.append("the greedy choice here changes")
        return [
            equation(line(own, " ← ", own, " + α × ", change), []),
            equation(line(" " * len(own.text), " = "), equations.update_line()),
            reason("; ".join(notes)),
            *self._what_follows(),
        ]

    def _what_follows(self) -> list[Remark]:
        """What the further updates are, since each gets only a line of numbers."""
        further = self.settings.rule.further
        return [reason(_FURTHER[further])] if len(self.step.updates) > 1 else []

    def _why_zero(self, update: Update) -> str:
        if update.td_error != 0:
            return ""
        if update.span == 1 and update.rewards == 0 == update.next_value:
            nothing = f": no {'cost' if self.words.world.costs else 'reward'} here, and "
            ended = update.next_state == NONE
            return nothing + ("none can follow" if ended else "none has spread this far yet")
        if self._is_untouched(update) and not self._was_fallback(update):
            return ": the starting value was already right for this move"
        return ": the old value already equals the target"

    def _is_untouched(self, update: Update) -> bool:
        return bool(self.prelude and update.q_before == self.prelude.q[update.pair])

    def _was_fallback(self, update: Update) -> bool:
        return bool(
            self.prelude and self.prelude.fallbacks[update.pair] and self._is_untouched(update)
        )


def assumed_actions(step: Step, update: Update) -> list[int]:
    """The next actions that a target bootstrapped from, where it singled any out."""
    if update.next_action == BEST:
        return best_of(step.next_values[0])
    return [update.next_action] if update.next_action >= 0 else []


def summary(step: Step, words: Words) -> str:
    """An earlier step on one line."""
    moved = f"{words.pair(step.state, step.action)} → {words.world.state_name(step.next_state)}"
    flags = {"explored": step.explored, "slipped": step.slip, "ended": step.terminated}
    notes = [words.payoff(step.reward).text, *(flag for flag, is_set in flags.items() if is_set)]
    if len(step.updates) == 1:
        update = step.updates[0]
        notes.append(f"Q {words.value(update.q_before)} → {words.value(update.q_after)}")
    else:
        notes.append(counted(len(step.updates), "update"))
    return f"{step.step:<8,} {moved}, {', '.join(notes)}"
