"""Make a world from a list of transitions: a table, or lines that start with a keyword."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from unicodedata import normalize

from qtui.engine.decimals import DecimalMark
from qtui.engine.errors import InputError, error_at, require_known
from qtui.engine.headings import STEP_COLUMNS, find_columns, require_once, truth
from qtui.engine.separated import Separated
from qtui.engine.worlds.definition import Definition, NamedOutcome, States
from qtui.engine.worlds.world import check_chances

COLUMNS = ("state", "action", "next_state", "probability", "reward")
MOST_ROWS = 500_000
TOO_MANY_ROWS = f"more than the limit of {MOST_ROWS:,} transitions"
_FORM = f"A list of transitions has {','.join(COLUMNS)}"
_REWARD_FIRST = (*COLUMNS[:3], "reward", "probability")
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
# What a file may say beside its transitions: start, end, discount, states and actions.
Facts = Mapping[str, Sequence[str]]


def read_transitions(text: str) -> Definition | None:
    """None if the text does not say that it is such a list."""
    if re.search(r"(?im)^transition[ \t]+\d", text[:100_000]):
        return _read_keyword_lines(text)
    if not re.search(r"(?i)\b(a|act)\b|action", text[:10_000]):
        return None
    table = Separated(io.StringIO(text))
    columns = _columns_of(header := next(iter(table), (0, []))[1])
    is_clear = len(columns) > 2 or "action" in map(str.lower, header)
    is_list = is_clear and {"state", "action"} <= columns.keys()
    return definition_of(table, {}, table.number) if is_list else None


def read_untitled_transitions(text: str) -> Definition | None:
    """Five columns with no header, if only one of the last two can be the probabilities."""
    table = Separated(io.StringIO(text))
    if table.width != 5 or not re.search(r"[2-9]", text):  # or a map of 0 and 1
        return None
    readings = []
    for header in (COLUMNS, _REWARD_FIRST):
        with suppress(InputError):
            readings.append(definition_of(chain([(0, header)], table), {}, table.number))
    if len(readings) > 1 and readings[0] != readings[1]:
        raise InputError(f"which column is the reward? Add a header. {_FORM}")
    return readings[0] if readings else None


def _read_keyword_lines(text: str) -> Definition:
    """Lines such as `transition 0 1 2 REWARD PROBABILITY`, `end 3`, `start 0`, `discount 0.9`."""
    rows, facts = list[Row]([(0, _REWARD_FIRST)]), dict[str, list[str]]()
    for line, row in enumerate(text.lower().split("\n"), 1):
        match row.split():
            case ["transition", *fields] if len(fields) == len(COLUMNS):
                rows.append((line, fields))
            case ["transition", *_]:
                raise error_at(line, "write: transition STATE ACTION NEXT REWARD PROBABILITY")
            case ["start" | "end" | "discount" as keyword, *values] if values:
                facts[keyword] = values
    return definition_of(rows, facts)


def definition_of(
    rows: Iterable[Row], facts: Facts, read_number: Callable[[str], float] = _POINTED
) -> Definition:
    """The first row is the header."""
    (place, header), *body = islice(rows, MOST_ROWS + 2)
    if len(body) > MOST_ROWS:
        raise InputError(TOO_MANY_ROWS)
    columns = _columns_of(header)
    if problem := _lacking(header, columns):
        raise error_at(place, f"{problem}. {_FORM}")
    costs = "reward" in columns and bool(re.match(r"(?i)c(ost)?\b", header[columns["reward"]]))
    listed: Listed = defaultdict(list)
    number, is_done = cache(partial(_number, read_number)), cache(_is_done)  # they repeat
    paid, ends = "cost" if costs else "reward", set(facts.get("end", ()))
    for place, fields in body:
        try:
            if len(fields) <= max(columns.values()) or any(fields[len(header) :]):
                raise InputError(f"{len(fields)} fields, but the header has {len(header)}")
            row = {column: fields[at] for column, at in columns.items()}
            state, action, to = (_name(row, column) for column in COLUMNS[:3])
            chance = number("probability", row.get("probability") or "1")
            reward = number(paid, row.get("reward") or "0")
            outcome = NamedOutcome(to, reward, chance, ends=is_done(row.get("done", "")))
        except InputError as error:
            raise error_at(place, str(error)) from None
        if state not in ends:
            listed[state, action].append((place, outcome))
    states = _states(listed, facts.get("states", ()))
    require_known("terminal state", ends - {"", "-1"}, states)  # -1 stands for no end
    if not (acting := [state for state, offered in states.items() if offered]):
        raise InputError(f"no transition leads anywhere. {_FORM}")
    any_end = len(acting) < len(states) or any(o.ends for each in listed.values() for _, o in each)
    settings = {} if any_end else {"gamma": 0.99}
    if discount := facts.get("discount"):
        settings["gamma"] = number("discount", discount[0])
    return Definition(
        costs=costs,
        start=(facts.get("start") or acting)[0],
        states=states,
        actions=_in_order([*facts.get("actions", ()), *(action for _, action in listed)]),
        settings=settings,
    )


def _columns_of(header: Sequence[str]) -> dict[str, int]:
    """Where each known column is. A heading may be T(s,a,s′), or idaction."""
    titles = [re.sub(r"(?i)^id|\(.*\)|id$", "", title) for title in header[:100]]
    return {column: titles.index(title) for column, title in find_columns(titles, _NAMES).items()}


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


def _is_done(field: str) -> bool:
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


def _states(listed: Listed, named: Sequence[str]) -> States:
    """A state is an end if it has no rows, or if all that it does is stay for nothing."""
    entered = (outcome.to for outcomes in listed.values() for _, outcome in outcomes)
    names = _in_order([*named, *(state for state, _ in listed), *entered])
    _check_spelling(listed)
    states: States = {name: {} for name in names}
    stays = dict.fromkeys(states, True)
    for (state, action), placed in listed.items():
        outcomes = tuple(outcome for _, outcome in placed if outcome.probability)
        if outcomes:  # a full table lists an action that is not offered with probabilities of 0
            try:
                check_chances(outcome.probability for outcome in outcomes)
            except InputError as error:
                problem = f"state {state!r}, action {action!r}: {error}"
                raise error_at(placed[0][0], problem) from None
            states[state][action] = outcomes
            stays[state] &= all(o.to == state and not o.reward for o in outcomes)
    return {state: {} if stays[state] else offered for state, offered in states.items()}


def _check_spelling(listed: Listed) -> None:
    """A next state with no rows is an end, so `High` for `high` would change the world unseen."""
    acting = {state for state, _ in listed}
    alike = {state.casefold().rstrip("."): state for state in acting}
    for place, outcome in chain.from_iterable(listed.values()):
        if outcome.to not in acting and (meant := alike.get(outcome.to.casefold().rstrip("."))):
            raise error_at(place, f"{outcome.to!r} has no rows. Did you mean {meant!r}?")


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    """As they first appear, or by value if all are numbers."""
    unique = tuple(dict.fromkeys(names))
    numbered = all(re.fullmatch(r"-?\d{1,15}", name) for name in unique)
    return tuple(sorted(unique, key=int)) if numbered else unique
