"""Make a world from a list of transitions, whatever kind of file they came in."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple
from unicodedata import normalize

from qtui.engine.decimals import DecimalMark
from qtui.engine.errors import InputError, located, unknown
from qtui.engine.headings import STEP_COLUMNS, find_columns, require_once, truth
from qtui.engine.separated import error_at
from qtui.engine.worlds.definition import Definition, NamedOutcome, States
from qtui.engine.worlds.world import check_chances

COLUMNS = ("state", "action", "next_state", "probability", "reward")
FORM = f"A list of transitions has {','.join(COLUMNS)}"
MOST_ROWS = 500_000
_NAMES = {
    "state": STEP_COLUMNS["state"] + " startstate source src",
    "action": STEP_COLUMNS["action"],
    "next_state": STEP_COLUMNS["next_state"] + " endstate target dest new",
    "reward": STEP_COLUMNS["reward"] + " c",
    "probability": "prob p pr chance t tp transitionprob transitionprobability",
    "done": f"terminated {STEP_COLUMNS['terminated']} {STEP_COLUMNS['done']}",
}
_POINTED = DecimalMark(" ").number

Place = int | str  # a line, or words for a place in data
Row = tuple[Place, Sequence[str]]
Listed = dict[tuple[str, str], list[tuple[Place, NamedOutcome]]]


class Facts(NamedTuple):
    """What a file may say beside its transitions."""

    start: str | None = None
    ends: frozenset[str] = frozenset()
    discount: str | None = None
    states: Sequence[str] = ()  # in their numbering
    actions: Sequence[str] = ()


def columns_of(header: Sequence[str]) -> dict[str, int]:
    """Where each known column is. A heading may be T(s,a,s′), or idaction."""
    titles = [re.sub(r"(?i)^id|\(.*\)|id$", "", title) for title in header[:100]]
    return {column: titles.index(title) for column, title in find_columns(titles, _NAMES).items()}


def definition_of(
    rows: Iterable[Row],
    source: str,
    facts: Facts = Facts(),  # noqa: B008 (it cannot change)
    read_number: Callable[[str], float] = _POINTED,
) -> Definition:
    """The first row is the header."""
    (place, header), *body = islice(rows, MOST_ROWS + 2)
    if len(body) > MOST_ROWS:
        raise InputError(f"{source}: more than the limit of {MOST_ROWS:,} transitions")
    columns = columns_of(header)
    if problem := _lacking(header, columns):
        raise error_at(source, place, f"{problem}. {FORM}")
    costs = "reward" in columns and bool(re.match(r"(?i)c(ost)?\b", header[columns["reward"]]))
    listed: Listed = defaultdict(list)
    number = cache(partial(_number, read_number))  # few numbers, many times over
    ends, paid = cache(_ends), "cost" if costs else "reward"
    for place, fields in body:
        try:
            if len(fields) <= max(columns.values()) or any(fields[len(header) :]):
                raise InputError(f"{len(fields)} fields, but the header has {len(header)}")
            row = {column: fields[at] for column, at in columns.items()}
            state, action, to = (_name(row, column) for column in COLUMNS[:3])
            chance = number("probability", row.get("probability") or "1")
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
        costs=costs,
        start=facts.start or first,
        states=states,
        actions=_in_order([*facts.actions, *(action for _, action in listed)]),
        settings=settings,
    )


def _lacking(header: Sequence[str], columns: dict[str, int]) -> str | None:
    """Other columns are ignored, unless one may be a misspelt probability or reward."""
    require_once(header, [header[number] for number in columns.values()])
    for column in COLUMNS[:3]:
        if column not in columns:
            return f"no column for the {column.replace('_', ' ')}"
    others = [title for n, title in enumerate(header) if title and n not in columns.values()]
    is_whole = {"probability", "reward"} <= columns.keys()
    return f"unknown column {others[0][:30]!r}" if others and not is_whole else None


def _name(row: dict[str, str], column: str) -> str:
    """A spreadsheet's 3.0 is state 3."""
    if not (name := normalize("NFC", row[column].strip())):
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
