"""Make a world from a list of transitions, whatever kind of file they came in."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple
from unicodedata import normalize

from qtui.engine.decimals import DecimalMark
from qtui.engine.errors import InputError, located, unknown
from qtui.engine.headings import STEP_COLUMNS, bare, find_columns, require_once, truth
from qtui.engine.separated import error_at
from qtui.engine.worlds.definition import Definition, NamedOutcome, States
from qtui.engine.worlds.world import check_chances

COLUMNS = ("state", "action", "next_state", "probability", "reward")
FORM = f"A list of transitions has {','.join(COLUMNS)}"
MOST_ROWS = 500_000
_NAMES = STEP_COLUMNS | {
    "state": STEP_COLUMNS["state"] + " startstate source src",
    "next_state": STEP_COLUMNS["next_state"] + " endstate target dest new",
    "reward": STEP_COLUMNS["reward"] + " c",
    "probability": "prob p pr chance t tp transitionprob transitionprobability",
}
_POINTED = DecimalMark(" ").number

Place = int | str  # a line, or words for a place in data
Listed = dict[tuple[str, str], list[tuple[Place, NamedOutcome]]]


class Facts(NamedTuple):
    """What a file may say beside its transitions."""

    start: str | None = None
    ends: frozenset[str] = frozenset()
    discount: str | None = None
    states: Sequence[str] = ()  # in their numbering
    actions: Sequence[str] = ()
    costs: bool = False


def columns_of(header: Sequence[str]) -> dict[str, int]:
    """Where each known column is. A heading may be T(s,a,s′), or idaction."""
    titles = [re.sub(r"(?i)^id|\(.*\)|id$", "", title) for title in header[:100]]
    found = {column: titles.index(title) for column, title in find_columns(titles, _NAMES).items()}
    if "terminated" in found:
        found["done"] = found["terminated"]
    return {column: found[column] for column in (*COLUMNS, "done") if column in found}


def check_header(header: Sequence[str], columns: dict[str, int]) -> bool:
    """Refuse a header that lacks something. Otherwise tell whether the rewards are costs."""
    for column in COLUMNS[:3]:
        if column not in columns:
            raise InputError(f"no column for the {column.replace('_', ' ')}. {FORM}")
    require_once(header, [header[number] for number in columns.values()])
    # Other columns are ignored, unless one may be a misspelt probability or reward.
    others = [title for n, title in enumerate(header) if title and n not in columns.values()]
    if others and not {"probability", "reward"} <= columns.keys():
        raise InputError(f"unknown column {others[0][:30]!r}. {FORM}")
    return "reward" in columns and bare(header[columns["reward"]].split("(")[0]) in ("cost", "c")


def check_count(rows: int, source: str) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{source}: more than the limit of {MOST_ROWS:,} transitions")


def definition_of(
    rows: Iterable[tuple[Place, dict[str, str]]],
    source: str,
    facts: Facts,
    read_number: Callable[[str], float] = _POINTED,
) -> Definition:
    """Each row has its fields by the name of their column."""
    listed: Listed = defaultdict(list)
    number = cache(partial(_number, read_number))  # few numbers, many times over
    ends, paid = cache(_ends), "cost" if facts.costs else "reward"
    for place, row in rows:
        try:
            state, action, to = (_name(row, column) for column in COLUMNS[:3])
            chance = number("probability", row.get("probability", "1"))
            reward = number(paid, row.get("reward") or "0")
            outcome = NamedOutcome(to, reward, chance, ends=ends(row.get("done", "")))
        except InputError as error:
            raise error_at(source, place, str(error)) from None
        if state not in facts.ends:
            listed[state, action].append((place, outcome))
    states = _states(listed, source, facts)
    if not (first := next((state for state, offered in states.items() if offered), None)):
        raise InputError(f"{source}: no transition leads anywhere. {FORM}")
    any_end = not all(states.values()) or any(o.ends for each in listed.values() for _, o in each)
    settings = {} if any_end else {"gamma": 0.99}
    if facts.discount:
        with located(source):
            settings["gamma"] = number("discount", facts.discount)
    return Definition(
        costs=facts.costs,
        start=facts.start or first,
        states=states,
        actions=_in_order([*facts.actions, *(action for _, action in listed)]),
        settings=settings,
    )


def _name(row: dict[str, str], column: str) -> str:
    """A spreadsheet's 3.0 is state 3."""
    if not (name := normalize("NFC", row.get(column, "").strip())):
        raise InputError(f"the {column.replace('_', ' ')} is empty")
    return name.removesuffix(".0") if name[:-2].isdigit() else name


def _ends(field: str) -> bool:
    try:
        return truth(field) == 1
    except ValueError:
        raise InputError(f"{field[:30]!r} must be true or false") from None


def _number(read: Callable[[str], float], what: str, field: str) -> float:
    top, _, bottom = field.replace("%", "/100").partition("/")
    try:
        value = read(top.strip()) / (float(bottom) if bottom else 1)
    except InputError:
        raise
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not (0 <= value <= 1 if what == "probability" else abs(value) <= 1e300):
        kind = "from 0 to 1" if what == "probability" else "a finite number"
        raise InputError(f"the {what} must be {kind}, not {field[:30]!r}")
    return value


def _states(listed: Listed, source: str, facts: Facts) -> States:
    """A state is an end if it has no rows, or if all that it does is stay for nothing."""
    entered = (outcome.to for outcomes in listed.values() for _, outcome in outcomes)
    names = _in_order([*facts.states, *(state for state, _ in listed), *entered])
    _check_spelling(listed, source)
    for end in facts.ends - {*names, "", "-1"}:  # -1 stands for no end
        raise InputError(f"{source}: {unknown('terminal state', end, names)}")
    states: States = {name: {} for name in names}
    stays = dict.fromkeys(states, True)
    for (state, action), placed in listed.items():
        outcomes = tuple(outcome for _, outcome in placed if outcome.probability)
        if outcomes:  # a full table lists an action that is not offered with probabilities of 0
            try:
                check_chances(outcome.probability for outcome in outcomes)
            except InputError as error:
                problem = f"state {state!r}, action {action!r}: {error}"
                raise error_at(source, placed[0][0], problem) from None
            states[state][action] = outcomes
            stays[state] &= all(o.to == state and not o.reward for o in outcomes)
    return {state: {} if stays[state] else offered for state, offered in states.items()}


def _check_spelling(listed: Listed, source: str) -> None:
    """A next state with no rows is an end, so `High` for `high` would change the world unseen."""
    acting = {state for state, _ in listed}
    alike = {state.casefold().rstrip("."): state for state in acting}
    for place, outcome in chain.from_iterable(listed.values()):
        if outcome.to not in acting and (meant := alike.get(outcome.to.casefold().rstrip("."))):
            raise error_at(source, place, f"{outcome.to!r} has no rows. Did you mean {meant!r}?")


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    """As they first appear, or by value if all are numbers."""
    unique = tuple(dict.fromkeys(names))
    numbered = all(re.fullmatch(r"-?\d{1,15}", name) for name in unique)
    return tuple(sorted(unique, key=int)) if numbered else unique
