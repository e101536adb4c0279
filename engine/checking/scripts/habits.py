"""How a run picks its next value. That tells its rule, or shows a habit that no rule has."""

from pathlib import Path

import numpy as np

from qtui.engine.arrays import Bools, Floats, Ints
from qtui.engine.checking.mistakes import Mistake
from qtui.engine.checking.rules import Bootstrap
from qtui.engine.checking.scripts.alignment import share
from qtui.engine.checking.scripts.journey import ENOUGH
from qtui.engine.checking.scripts.lookahead import Lookahead, best_of
from qtui.engine.checking.scripts.reading import How
from qtui.engine.checking.scripts.roles import close
from qtui.engine.checking.scripts.suspicions import Blame, Suspicion, known

MEANS = How.MEAN, How.SUM, How.MIXTURE
FROM_NEXT_STATE = "Bootstrap from the row of the state that the step led to: max(Q[next_state])."

MEAN_FOR_MAX = Mistake(
    "mean-for-max",
    "the target takes the plain mean of the next values, though the agent prefers the best",
    "Take their max for Q-learning, or weigh them by the policy for Expected SARSA.",
)


def identified(ahead: Lookahead) -> tuple[Bootstrap, Suspicion | None]:
    """The rule, and any habit in picking the next value that no rule has."""
    reading, experience = ahead.reading, ahead.experience
    if experience.layout.state_values:
        return Bootstrap.STATE, None
    if reading.table.any():
        return Bootstrap.OTHER_TABLE, _of_two_tables(ahead)
    if share(reading.how == How.MEAN, ahead.used) > 0.99 and experience.preference > 0:
        return Bootstrap.BEST, Suspicion(MEAN_FOR_MAX, ahead.used, Blame.REDUCTION)
    if share(np.isin(reading.how, MEANS), ahead.used) > 0.5:
        return Bootstrap.MEAN, None
    if share(ahead.picks, ahead.used) <= 0.5:
        return Bootstrap.BEST, None
    updates = ahead.sample(ahead.picks & (ahead.state >= 0))
    action, values = reading.next_action[updates], reading.next_value[updates]
    if (action >= 0).any() and (ahead.taken[updates] >= 0).any():
        is_taken = share(action == ahead.taken[updates], ahead.taken[updates] >= 0)
        is_taken = is_taken > (0.7 if _names_sarsa(ahead) else 0.99)
        if is_taken and not _index_is_greedy(ahead):
            return Bootstrap.TAKEN, None
    if experience.spreads.any():  # the other cells' values are not at hand here
        return Bootstrap.BEST if _index_is_greedy(ahead) else Bootstrap.TAKEN, None
    read_at = np.where(action >= 0, reading.next_state[updates], ahead.state[updates])
    rows = experience.values_ahead(updates, read_at)
    telling = best_of(rows) > -best_of(-rows)
    is_best = ahead.is_best(updates, rows, values) | close(best_of(rows), values)
    if share(is_best, telling | (values != 0)) > 0.98 or is_best.all():
        return Bootstrap.BEST, None
    return _other_habit(ahead, updates, rows, telling)


def _other_habit(
    ahead: Lookahead, updates: Ints, rows: Floats, telling: Bools
) -> tuple[Bootstrap, Suspicion | None]:
    reading, experience = ahead.reading, ahead.experience
    action, values = reading.next_action[updates], reading.next_value[updates]
    here, each = experience.values_ahead(updates, reading.state[updates]), np.arange(len(rows))
    is_cell, taken = bool((action >= 0).all()), ahead.taken[updates]
    top = best_of(rows)
    fixed = Mistake(
        "fixed-action-bootstrap",
        "the target always bootstraps from the same action of the next state",
        FROM_NEXT_STATE,
    )
    habits = (
        (
            "same-action-bootstrap",
            is_cell & (action == reading.action[updates]),
            Blame.BOOTSTRAP,
        ),
        (fixed, is_cell & (action == action[0]), Blame.BOOTSTRAP),
        (
            "best-action-of-wrong-state",
            is_cell & (here[each, action] == best_of(here)),
            Blame.NEXT_ACTION,
        ),
        ("worst-for-best", close(values, -best_of(-rows)), Blame.NEXT_ACTION),
        ("max-starts-at-zero", close(values, np.maximum(top, 0)), Blame.ZERO),
        ("max-over-wrong-state", (not is_cell) & close(values, best_of(here)), Blame.BOOTSTRAP),
        (
            "argmax-for-max",
            (not is_cell)
            & (rows[each, values.astype(int) % rows.shape[1]] == top)
            & (values % 1 == 0),
            Blame.BOOTSTRAP,
        ),
    )
    for mistake, holds, blame in habits:
        if share(holds) > 0.995 and len(updates) >= 4 * ENOUGH:
            mistake = known(mistake) if isinstance(mistake, str) else mistake
            on_policy = mistake.name == "same-action-bootstrap" and _names_sarsa(ahead)
            kind = Bootstrap.TAKEN if on_policy else Bootstrap.BEST
            return kind, Suspicion(mistake, ahead.picks, blame)
    if is_cell or share(close(values, rows[each, taken]), taken >= 0) > 0.99:
        return Bootstrap.TAKEN, None
    return Bootstrap.MEAN, None


def _index_is_greedy(ahead: Lookahead) -> bool:
    terms = (term for roles in ahead.experience.roles.values() for term in roles.bootstrap)
    texts = [f"{term.text} {term.site.text}".lower() for term in terms]
    return any(word in text for text in texts for word in ("max", "best", "greedy", "star"))


def _names_sarsa(ahead: Lookahead) -> bool:
    """Whether the file's name, or the function that updates, says so."""
    run = ahead.experience.run
    store = run.formulas[run.stores.formula[0]].store
    above = run.watched.source(store.file).split("\n")[: store.line]
    headings = [text for text in above if text.lstrip().startswith(("def ", "class "))]
    return "sarsa" in " ".join([Path(store.file).name, *headings[-1:]]).lower()


def _of_two_tables(ahead: Lookahead) -> Suspicion | None:
    reading = ahead.reading
    same = ahead.used & (reading.next_table == reading.table)
    if any(share(same, ahead.used & (reading.table == table)) > 0.99 for table in (1, 2)):
        return Suspicion(known("double-q-one-table"), same, Blame.BOOTSTRAP, evident=True)
    for table in (1, 2):
        mine = ahead.used & (reading.table == table) & (ahead.state >= 0)
        updates = ahead.sample(mine)
        own, other = (
            ahead.experience.values_ahead(updates, ahead.state[updates], np.full(len(updates), t))
            for t in (table, 3 - table)
        )
        read = reading.next_value[updates]
        as_asked = ((own == best_of(own)[:, None]) & (other == read[:, None])).any(axis=1)
        if (~as_asked).sum() >= ENOUGH and share(close(read, best_of(other))) > 0.995:
            says = "the table that values the next action also picks it, so the bias is back"
            return Suspicion(known("double-q-one-table", says), mine, Blame.NEXT_ACTION)
    return None
