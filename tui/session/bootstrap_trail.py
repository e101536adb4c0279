"""Following a value back to where it came from."""

from typing import TYPE_CHECKING

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.interventions import SetValue
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.search import Write
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep

if TYPE_CHECKING:
    from qtui.engine.runs.sweeps import PlanMoment


def follow_bootstrap(session: Session) -> Move:
    """Go to whatever last wrote the value which the update on show bootstrapped from."""
    shown, words = session.shown(), session.words
    if (plan := shown.snapshot.plan) and plan.made:
        return (yield from _follow_backup(session, plan))
    if not (shown.step and shown.shows("target")):
        raise InputError("f follows an update's target back. Press space to work one out")
    if not shown.bootstrapped:
        raise InputError("this update bootstraps from nothing, so the trail starts here")
    write = yield from _last_write(session, shown)
    for change in reversed(session.interventions):
        since = (write.step if write else 0) <= change.step < shown.step.step
        entry = (change.state, change.action) if isinstance(change, SetValue) else None
        if since and entry and entry in shown.bootstrapped:
            yield from session.goto(change.step)
            return f"{words.pair(*entry)} was set by hand here"
    if not write:
        return f"{words.pair(*shown.bootstrapped[0])} still had its starting value"
    yield from show_write(session, write)
    pair, value = words.pair(*write.update.pair), words.value(write.update.q_after)
    return f"step {write.step:,} wrote {value} to {pair}; f follows it further back"


def _follow_backup(session: Session, plan: "PlanMoment") -> Move:
    """To the backup that wrote the value of the best action's most likely next state."""
    sweep, timeline = plan.sweep, session.timeline
    action = max(sweep.actions_read(plan.state), key=lambda action: sweep.q[plan.state, action])
    term = max(sweep.terms(plan.state, action), key=lambda term: term.probability)
    if term.terminated:
        raise InputError("the best action here ends the episode, so the trail starts here")
    name = timeline.world.state_name(term.next_state)
    until = timeline.position - (1 if sweep.in_place else plan.made)
    for write in (yield from search.writes(timeline, term.next_state, 0, until, 1)):
        yield from session.goto(write.step)
        value = session.words.value(write.update.q_after)
        return f"backup {write.step:,} wrote {value} to {name}; f follows it further back"
    return f"{name} still had its starting value"


def show_write(session: Session, write: Write) -> Move:
    """Go to an update, which may be one of many in its step."""
    yield from session.goto(write.step)
    story = session.shown().story
    if story and write.update in story.step.updates[1:]:
        session.revealed = len(story.stages) + story.step.updates.index(write.update)
    return None


def _last_write(session: Session, shown: ShownStep) -> Job[Write | None]:
    step, update = shown.step, shown.update
    assert step and update
    if (further := shown.snapshot.settings.rule.further) and further.chained:
        for earlier in reversed(step.updates[: shown.update_index]):
            if earlier.pair in shown.bootstrapped:
                return Write(step.step, earlier)
    table = update.next_table or None
    found: list[Write] = []
    for pair in shown.bootstrapped:
        found += yield from search.writes(session.timeline, *pair, step.step - 1, 1, table)
    return max(found, key=lambda write: write.step, default=None)
