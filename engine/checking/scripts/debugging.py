"""Judge each run of a watched script."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from warnings import catch_warnings

import numpy as np

from qtui.engine.arrays import Ints
from qtui.engine.checking import evidence
from qtui.engine.checking.diagnosis.table import table_fault
from qtui.engine.checking.judge import RIGHT, WRONG, judge
from qtui.engine.checking.mistakes import BY_NAME
from qtui.engine.checking.options import Given
from qtui.engine.checking.run import JudgedRun
from qtui.engine.checking.scripts import bootstrapping, describing, returns, storing, traces
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.blaming import Place, blamed
from qtui.engine.checking.scripts.describing import in_symbols
from qtui.engine.checking.scripts.experience import Experience, experience_of
from qtui.engine.checking.scripts.formulas import Kind
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import VALUES, Roles
from qtui.engine.checking.scripts.runs import Run, runs_of
from qtui.engine.checking.scripts.suspicions import Assessment, Suspicion
from qtui.engine.checking.scripts.watched import Watched
from qtui.engine.checking.verdict import Verdict, of_runs
from qtui.engine.watching import messages, spellings
from qtui.engine.worlds.world import World

MOST_RUNS = 60  # that are judged; those with a formula not met before come first
WHOLE_RUN = 200  # updates
UNREADABLE = "its updates have a form that no tabular rule has, or that could not be followed"
ALONE = (
    "The steps of its environment were not seen, so each update's next state and reward were "
    "taken on trust."
)


@dataclass(frozen=True, eq=False)
class ScriptVerdict:
    """On the run that most needs showing."""

    verdict: Verdict
    experience: Experience
    origin: Ints  # for each of the log's updates, the script's own
    suspicion: Suspicion | None = None  # that explains the first wrong update
    updates: int = 0  # in all the runs
    others: tuple["ScriptVerdict", ...] = ()  # one run for each other rule or line

    def worked(self, update: int) -> tuple[Roles, int]:
        """The formula behind one of the log's updates, and the row of it."""
        run, origin = self.experience.run, self.origin[update]
        number = int(run.stores.formula[origin])
        return self.experience.roles[number], int(run.used[number].searchsorted(origin))

    @cached_property
    def mistake_at(self) -> Place | None:
        if self.verdict.first_wrong is None or not self.suspicion:
            return None
        roles, row = self.worked(self.verdict.first_wrong)
        assert self.verdict.run
        loop = self.verdict.run.loop
        discount = loop.gamma and loop.gamma ** (loop.steps or 1)
        return blamed(self.experience.run.watched, roles, row, self.suspicion.blame, discount)

    @cached_property
    def lines(self) -> list[Place]:
        """Those that update the table."""
        stores = (roles.formula.store for roles in self.experience.roles.values() if roles.reads)
        others = (roles.formula.store for roles in self.experience.roles.values())
        return sorted({Place(store.file, store.line) for store in list(stores) or others})


def judge_script(watched: Watched, given: Given, world: World | None = None) -> Verdict:
    judged = _shown(watched, given, world)
    if judged is None:
        return Verdict(None, script=evidence.Script(watched.execution))
    at, verdict = judged.mistake_at, judged.verdict

    def worked(update: int) -> evidence.Worked:
        lines: list[tuple[evidence.Place, evidence.Pieces]] = []
        pieces: evidence.Pieces = []
        for each in describing.sums(*judged.worked(update)):
            pieces = [p if isinstance(p, str) else evidence.Value(*p) for p in each.pieces]  # type: ignore[arg-type]
            place = evidence.Place.at(each.site.file, each.site.line)
            lines.append((place, [*pieces, " = ", evidence.Value(each.result)]))
        return evidence.Worked(lines, pieces)

    script = evidence.Script(
        watched.execution,
        judged.experience.run.name,
        tuple(evidence.Place.at(*each) for each in judged.lines),
        judged.updates,
        watched_all=watched.saw_all,
        other_rules=tuple(each.verdict.rule or "q" for each in judged.others),
        worked=worked,
    )
    found = [replace(each, place=at and evidence.Place.at(*at)) for each in verdict.differences]
    if verdict.run and not found and (fault := table_fault(verdict.run)):
        found = [fault]
    return replace(verdict, differences=found, script=script)


def _shown(watched: Watched, given: Given, world: World | None = None) -> ScriptVerdict | None:
    """None if no table was seen to learn."""
    with np.errstate(all="ignore"), catch_warnings(action="ignore"):
        runs = _value_tables(runs_of(watched))
        chosen = _varied(runs)
        experiences = [each for each in map(experience_of, chosen) if not each.stands_still]
        judged = [_judged(experience, given, world) for experience in experiences]
        judged = (
            [each for each in judged if _has_bootstrap(each)]
            and [each for each in judged if _has_bootstrap(each) or _is_named(each.experience.run)]
        ) or judged
        if not judged:
            return None
        clear = [each for each in judged if not each.verdict.cannot_tell] or judged
        # An unclear run says nothing of the script if it was cut short, or its lines were judged
        # in another. Any other is a learner that was not checked, and so the script does not pass.
        covered = {at for each in clear for at in each.lines}
        unchecked = [
            each
            for each in judged
            if not covered >= {*each.lines} and len(each.experience.run.stores) >= WHOLE_RUN
        ]
        verdict = of_runs([each.verdict for each in clear + unchecked])
    shown = next(each for each in judged if each.verdict.run is verdict.run)
    remarks = list(verdict.remarks)
    if unclear := [each for each in judged if each not in clear and each is not shown]:
        lines = ", ".join(sorted({str(at.line) for each in unclear for at in each.lines}))
        why = unclear[0].verdict.cannot_tell
        remarks.append(f"{len(unclear)} more, at line {lines}, could not be checked: {why}.")
    if len(chosen) < len(runs):
        remarks.append(f"{len(runs) - len(chosen):,} more runs of the same lines were not checked.")
    kinds = {(each.verdict.rule, *each.lines): each for each in [*reversed(clear), shown]}
    others = tuple(each for each in reversed(kinds.values()) if each is not shown)
    updates = sum(len(each.experience.run.stores) for each in judged)
    verdict = replace(shown.verdict, remarks=tuple(remarks))
    return replace(shown, verdict=verdict, updates=updates, others=others)


def _is_named(run: Run) -> bool:
    """Whether its name, or the choices made from it, show it to hold values."""
    scanned = (how for t in run.tables for how, _ in run.watched.facts[messages.SCANNED].get(t, ()))
    chosen_from = bool({spellings.ARGMAX, spellings.ARGMIN} & set(scanned))
    is_policy = re.search(r"(?i)polic|prob|pref|theta|logit|count|\bpi\b", run.name)
    return not is_policy and (chosen_from or bool(VALUES.fullmatch(run.name)))


def _value_tables(runs: list[Run]) -> list[Run]:
    """Positions, curves and traces are also worked out from themselves."""

    def is_weighed(run: Run) -> bool:
        terms = run.formulas[run.stores.formula[-1]].terms
        names = {term.name for number in run.used for term in run.formulas[number].terms}
        roles = spellings.STEP_SIZE, spellings.DISCOUNT, spellings.REWARD
        alpha, gamma, reward = (any(map(role.fullmatch, names)) for role in roles)
        has_error = sum(term.site.name == run.name for term in terms if term.kind == Kind.CELL) > 2
        revisits = len(np.unique(run.stores.cell)) < len(run.stores)
        return revisits and (reward or (alpha and (gamma or has_error)))

    return [run for run in runs if _is_named(run) or is_weighed(run)]


def _varied(runs: list[Run]) -> list[Run]:
    seen: Counter[frozenset[int]] = Counter()
    turns = []
    for run in runs:
        seen[frozenset(run.used)] += 1
        turns.append(seen[frozenset(run.used)])
    return [runs[index] for index in sorted(np.argsort(turns, kind="stable")[:MOST_RUNS])]


def _has_bootstrap(judged: ScriptVerdict) -> bool:
    return any(roles.bootstrap for roles in judged.experience.roles.values())


def _assessed(experience: Experience, given: Given) -> Assessment:
    reading, alignment = experience.reading, experience.alignment
    each_step = alignment.steps and not alignment.in_bursts and experience.journey.goes_on.any()
    has_old = any(roles.old for roles in experience.roles.values())
    is_loose = (reading.how == How.LOOSE).any() and not alignment.in_bursts
    is_loose &= bool(alignment.steps) or share(reading.next_state >= 0) > 0.5
    bootstraps = is_loose or not np.isin(reading.how, (How.NOTHING, How.LOOSE)).all()
    if not (bootstraps or (each_step and has_old and np.isfinite(reading.reward).any())):
        return returns.assess(experience, given)
    assessment = bootstrapping.assess(experience, given)
    if alignment.span > 1:
        return returns.with_reward_sums(experience, assessment)
    return traces.spread(experience, assessment) if experience.spreads.any() else assessment


def _judged(experience: Experience, given: Given, world: World | None) -> ScriptVerdict:
    assessment = _assessed(experience, given)
    origin = assessment.origin
    stored = [s._replace(where=s.where[origin]) for s in storing.suspicions(experience)]
    assessment.suspicions[:0] = [each for each in stored if each.astray]
    assessment.suspicions += [each for each in stored if not each.astray]
    assessment = storing.with_skipped_updates(experience, assessment)
    reading = experience.reading
    has_form = (reading.how > How.NOTHING) | (reading.closed & np.isfinite(reading.named_gamma))
    if not (_is_named(experience.run) or has_form.any()):
        assessment.suspicions.clear()  # it may hold something else than values
    if share(experience.reading.readable, np.isfinite(experience.reading.exact)) < 0.5:
        assessment.suspicions[:] = [each for each in stored if each.astray]
    status = _settled(experience, assessment)

    log = replace(experience.log, updates=assessment.updates)
    log = experience.log if assessment.updates is experience.log.updates else log
    wrong = status == WRONG
    cannot_tell = ""
    if not wrong.any() and share(status == RIGHT) < 0.5:
        readable = share(experience.reading.readable) > 0.5
        cannot_tell = (assessment.cannot_tell if readable else "") or UNREADABLE
    remarks = assessment.remarks + [ALONE] * (not experience.knows_steps and not cannot_tell)
    log = replace(log, unit="step")
    run = JudgedRun(log, assessment.loop, assessment.working, status, given)
    run = replace(run, knows_steps=experience.shows_rewards)
    run = run.in_world(world) if experience.knows_steps else run
    confirmed = {evidence.Check.SUM: evidence.Outcome(evidence.Result.CONFIRMED)}
    verdict = Verdict(
        run, {} if cannot_tell else confirmed, (), cannot_tell, remarks, assessment.findings
    )
    judged = ScriptVerdict(verdict, experience, assessment.origin)
    if not wrong.any():
        return judged
    first = int(wrong.argmax())
    fitting = [each for each in assessment.suspicions if each.where[first]]
    suspicion = max(fitting, key=lambda s: (s.astray, s.evident, share(s.where, wrong) > 0.5))
    formula = in_symbols(experience, int(assessment.origin[first]))
    mistake, count = suspicion.mistake, int((suspicion.where & wrong).sum())
    cause = evidence.Difference(
        BY_NAME[mistake.name].check,
        first,
        count,
        None,
        mistake.name,
        mistake.says,
        formula,
        mistake.fix,
    )
    return replace(judged, verdict=replace(verdict, differences=(cause,)), suspicion=suspicion)


def _settled(experience: Experience, assessment: Assessment) -> Ints:
    """Give the judge its tolerance, and excuse each update that no suspicion falls on."""
    working, after, origin = assessment.working, assessment.updates.after, assessment.origin
    held = np.abs(working.before)
    terms = held + np.abs(working.rewards) + np.abs(np.nan_to_num(working.next_value))
    precision = 2e-3 if "float16" in experience.run.dtype else 5e-7
    error = 1e-5 * np.abs(working.alpha) * working.trace * terms + precision * (
        held + np.abs(after)
    )
    if not storing.loses_fractions(experience):
        error = error + np.nan_to_num(experience.reading.rounded[origin])
    suspected, astray = np.zeros(len(after), bool), np.zeros(len(after), bool)
    for suspicion in assessment.suspicions:
        suspected |= suspicion.where
        astray |= suspicion.where & suspicion.astray
    error = np.nan_to_num(error) + working.error + 1e-36
    assessment.working = replace(working, error=error, excused=~suspected, astray=astray)
    status = judge(after, assessment.working)
    evident = [
        each.where for each in assessment.suspicions if each.evident and share(each.where) > 0.2
    ]
    if evident and not (status == WRONG).any():
        assessment.working = replace(assessment.working, astray=evident[0])
        status = judge(after, assessment.working)
    return status
