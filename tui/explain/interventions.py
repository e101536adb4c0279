"""What the user has just changed, and what follows from it."""

from qtui.engine.runs.interventions import ChangeWorld, Force, Intervention, SetValue
from qtui.engine.runs.snapshot import Snapshot
from qtui.tui import palette
from qtui.tui.explain.stage import Stage, Words, working
from qtui.tui.text import Span


def described(intervention: Intervention, words: Words) -> str:
    if isinstance(intervention, Force):
        return f"the next action is forced to {words.action(intervention.action)}"
    if isinstance(intervention, SetValue):
        pair = words.pair(intervention.state, intervention.action)
        return f"Q of {pair} is set to {words.value(intervention.value)}"
    if isinstance(intervention, ChangeWorld):
        return "the world is different from here on; all that was learned stays"
    return f"{intervention.name.replace('_', '-')} is {intervention.value:g} from here on"


def explain_intervention(intervention: Intervention, snapshot: Snapshot, words: Words) -> Stage:
    remarks = [working(Span(described(intervention, words), palette.REWARD))]
    last = snapshot.recent[-1] if snapshot.recent else None
    committed = last.next_action if last and not last.truncated else None
    is_forced = isinstance(intervention, Force) and intervention.action != committed
    if is_forced and committed is not None:
        replaced = f"it replaces a′ = {words.action(committed)}; the update that used a′ stands"
        remarks.append(working(replaced))
    is_planned = isinstance(intervention, ChangeWorld) and intervention.planned
    return Stage("change" if is_planned else "what if", remarks)
