"""Why right updates may still learn nothing: what the agent did and met, not what it computed."""

from contextlib import suppress
from warnings import catch_warnings

import numpy as np

from qtui.engine.checking.diagnosis import exploration, rewards, steps, values
from qtui.engine.checking.diagnosis.choices import Choices
from qtui.engine.checking.diagnosis.policy import PolicyScore, score_policy
from qtui.engine.checking.evidence import Finding, Script
from qtui.engine.checking.run import EVALUATION, JudgedRun
from qtui.engine.convergence.reasons import Method
from qtui.engine.errors import InputError
from qtui.engine.logs.world import as_met
from qtui.engine.watching.execution import FINISHED
from qtui.engine.worlds.world import World


class Diagnosis:
    """Choices made from a spoilt table say little, so most findings need sound updates."""

    def __init__(
        self, run: JudgedRun, script: Script | None, is_sound: bool, is_judged: bool
    ) -> None:
        self.findings: list[Finding] = []
        self.notes: list[str] = []  # what may surprise, and is no fault
        self.policy: PolicyScore | None = None
        self.failure = ""
        self._run, self._script = run, script
        self._is_finished = bool(script and script.execution.ending == FINISHED)
        self._table_is_own = not run.relearned and (is_judged or run.log.setup is not None)
        with np.errstate(all="ignore"), catch_warnings(action="ignore"):
            try:
                if is_sound and is_judged and not run.relearned:
                    self._add(values.without_bound(run), values.next_states_never_learn(run))
                if run.knows_steps:
                    self._of_steps(is_sound)
            except Exception as error:  # a fault of ours must not end in status 1, which accuses
                self.failure = f"qtui failed to look for findings ({error!r})"
                self.notes.append(f"{self.failure}.")

    def _add(self, *found: Finding | str | None) -> None:
        self.findings += [each for each in found if isinstance(each, Finding)]
        self.notes += [each for each in found if isinstance(each, str)]

    def _of_steps(self, is_sound: bool) -> None:
        run, log, world = self._run, self._run.log, self._world_met()
        gamma = run.loop.gamma or None  # a γ of 0 may be the very mistake
        alpha = run.loop.alpha if isinstance(run.loop.alpha, float) else None
        self._add(steps.overrun(log) or (None if self._is_finished else steps.never_ends(log)))
        is_stuck = any(finding.failure for finding in self.findings)
        self._add(steps.next_action_not_taken(log) if run.loop.rule.name == "sarsa" else None)
        if not log.has_values:
            return
        learned_from = np.bincount(log.episode[log.updates.row], run.status != EVALUATION, len(log))
        training = np.flatnonzero((learned_from[log.episode] > 0) & self._table_is_own)
        choices = Choices(log, run.loop.init, training)
        q = np.where(choices.offered, run.tables(len(log))[0], -np.inf)
        if is_sound and not is_stuck:
            made = self._script.all_updates if self._script else 0  # watched or not
            self._add(hidden := steps.shared_by_situations(log))
            self._add(steps.seldom_seen_twice(log, made if self._script and log.gap else len(log)))
            if not any(finding.failure for finding in self.findings):
                self._of_choices(choices)
            named = run.world if log.setup and not log.state_values else None
            self._add(None if log.gap and run.changes else steps.goal_missed(log, world or named))
            is_small = log.visits.size <= rewards.MOST_PAIRS
            if gamma and is_small and log.reward.any() and not log.state_values:
                with suppress(InputError):
                    model = rewards.ShownModel(log, world, gamma)
                    self._add(model.misdirected())
                    if self._table_is_own and not (hidden or world):
                        self._add(model.score(q))
            self._add(None if self.findings else steps.slipping(log, world))
            self._add(values.cannot_settle(run, max(made, len(log.updates))))
        is_plain = is_sound and choices.offered.all() and not (log.gap or self.findings)
        method = Method(alpha) if is_plain else None
        self.policy = score_policy(world, log, q, gamma, method) if world else None

    def _of_choices(self, choices: Choices) -> None:
        script, last = self._script, int(choices.rows.max(initial=0))
        phases = [phase for phase in script.phases if phase.first <= last] if script else []
        coin = next((phase.coin for phase in reversed(phases) if phase.coin), None)
        epsilon, is_whole = self._run.given.epsilon, not script or self._is_finished
        self._add(*exploration.of_choices(choices, epsilon, coin, bool(script), is_whole))

    def _world_met(self) -> World | None:
        """The run's world with the rewards that it was paid, if its moves are that world's."""
        world, log = self._run.world, self._run.log
        met = as_met(log, world) if world and not log.state_values else None
        if isinstance(met, str):
            self._add(f"{met}, so the policy was not scored.")
            return None
        if met and met is not world:
            scored = "The policy is scored with those paid"
            self._add(f"The rewards are not {met.name}'s own. {scored}.")
        return met
