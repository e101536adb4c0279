"""Mistakes in where a value goes, and not in how it is worked out."""

from collections.abc import Iterator
from dataclasses import fields
from typing import TypeVar

import numpy as np

from qtui.engine.checking.judge import Working
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.rules import Reach
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.experience import Experience
from qtui.engine.checking.scripts.layout import name_of
from qtui.engine.checking.scripts.suspicions import Assessment, Blame, Suspicion, known
from qtui.engine.logs.log import Columns, Updates
from qtui.engine.watching import messages

C = TypeVar("C", bound=Columns)


def suspicions(experience: Experience) -> Iterator[Suspicion]:
    run, reading = experience.run, experience.reading
    everywhere = ~experience.spreads
    for table in run.tables:
        for paths in run.watched.facts[messages.ALIASED].get(table, ()):
            one, other = (name_of(path[0] if len(path) == 1 else path) for path in paths)
            shared = Mistake(
                "rows-are-one-object",
                f"the rows of states {one} and {other} are one object, so each update is written "
                "to every state that shares it",
                "Give each state its own row: [[0.0] * n for _ in states]. [[0.0] * n] * m and "
                "dict.fromkeys(states, row) repeat one.",
            )
            yield Suspicion(
                shared,
                everywhere & (experience.after != experience.before),
                Blame.TABLE,
                astray=True,
            )
        if run.watched.fact(messages.SHUFFLED, table) is not None:
            shuffled = Mistake(
                "row-shuffled",
                "a row of the table is reordered in place, so values change places among actions",
                "A shuffle or a sort works in place, and returns None. Choose an action without "
                "changing the row: rng.choice(np.flatnonzero(row == row.max())).",
            )
            moved = np.isin(np.arange(len(reading)), experience.log.history.strays.update)
            yield Suspicion(shuffled, moved, Blame.SHUFFLE, astray=True)
    if loses_fractions(experience):
        blame = Blame.TABLE if "int" in run.dtype else Blame.STORE
        yield Suspicion(known("integer-table"), everywhere, blame)
    several = np.isin(run.stores.clock, run.also[:, 0]) & everywhere & (reading.weight != 0)
    if several.any() and (mistake := _written_widely(experience)):
        yield Suspicion(mistake, several, astray=True)


def loses_fractions(experience: Experience) -> bool:
    exact = experience.reading.exact[experience.reading.readable & ~experience.spreads]
    whole = (experience.after[np.isfinite(experience.after)] % 1 == 0).all()
    return bool(whole and (np.abs(exact - exact.round()) > 1e-3).any())


def _written_widely(experience: Experience) -> Mistake | None:
    """One assignment that writes several cells. A loop over symmetries is several assignments."""
    run, cells = experience.run, experience.layout.cells
    update = run.stores.clock.searchsorted(run.also[:, 0])
    if not run.also[:, 4].all():
        return None
    if share(cells.state[run.also[:, 1].astype(int)] == experience.reading.state[update]) == 1:
        return known("whole-row-written")
    return Mistake(
        "several-states-written",
        "the index picks several states' rows at once, so each update is written to all of them",
        "A list or array as an index picks one row for each of its numbers. Turn the state into "
        "one number or a tuple, and give the table a shape to match.",
    )


def with_skipped_updates(experience: Experience, assessment: Assessment) -> Assessment:
    """Add an update that changes nothing for each last step, if none of them is learned from."""
    journey, log, alignment = experience.journey, experience.log, experience.alignment
    never_left = (journey.next_state >= 0) & ~np.isin(journey.next_state, journey.state)
    ends = journey.terminated & np.where(journey.flagged, ~journey.unsure_end, never_left)
    updated = np.isin(np.arange(len(journey)), alignment.latest)
    skipped = np.flatnonzero(ends & ~updated & (journey.state >= 0) & (journey.action >= 0))
    one_step = (
        assessment.loop.rule.reach in (Reach.STEP, Reach.PLANNING) and not alignment.in_bursts
    )
    regular = len(skipped) > 1 and share(updated, ends) < 0.05 and share(updated, ~ends) > 0.9
    if not (one_step and regular and experience.knows_steps):
        return assessment
    follows = np.maximum(alignment.latest.searchsorted(skipped) - 1, 0)
    state, action = journey.state[skipped], journey.action[skipped]
    table = log.updates.table[follows]
    held = log.history.values(follows + 1, log.history.cells(table, state, action))
    held = np.where(np.isnan(held), experience.init, held)
    alpha = assessment.working.alpha[follows]
    updates = Updates(experience.rows[skipped], state, action, held, held, table)
    working = Working(held, log.reward[experience.rows[skipped]], alpha=alpha)

    made = len(assessment.updates)
    order = np.append(assessment.updates.row, updates.row).argsort(kind="stable")
    assessment.updates = _both(assessment.updates, updates).only(order)
    assessment.working = _both(assessment.working, working).only(order)
    assessment.origin = np.append(assessment.origin, follows)[order]
    none = np.zeros(len(skipped), bool)
    assessment.suspicions = [
        *(s._replace(where=np.append(s.where, none)[order]) for s in assessment.suspicions),
        Suspicion(known("last-update-skipped"), order >= made, Blame.SKIP),
    ]
    return assessment


def _both(first: C, second: C) -> C:
    names = (column.name for column in fields(first))
    return type(first)(*(np.append(getattr(first, n), getattr(second, n)) for n in names))
