"""Following a value back to where it came from."""

from qtui.engine.errors import InputError
from qtui.engine.runs import search
from qtui.engine.runs.interventions import SetValue
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.search import Write
from qtui.tui.session.session import Move, Session
from qtui.tui.session.shown import ShownStep


def follow_bootstrap(session: Session) -> Move:
    """Go to whatever last wrote the value which the update on show bootstrapped from."""
    shown, words = session.shown(), session.words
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
