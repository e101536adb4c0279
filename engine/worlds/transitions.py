"""Read a world from a list of transitions: state, action, next state, probability, reward."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from unicodedata import normalize

from msgspec.structs import replace

from qtui.engine.decimals import DecimalMark
from qtui.engine.errors import InputError, located
from qtui.engine.separated import Separated, error_at
from qtui.engine.worlds.definition import Definition, NamedOutcome, States
from qtui.engine.worlds.world import check_chances

COLUMNS = "state,action,next_state,probability,reward"
MOST_ROWS = 500_000
_TITLES = {
    "state": "state|s|from|(from|current|source|start)state|statefrom|source|src",
    "action": "action|a|act",
    "next_state": "(next|new|to|end|target|dest)(state|s)?|s(tate)?(next|prime|to|['2p])|ns",
    "probability": "(t|transition)?(p|pr|prob|probability)|chance|t",
    "reward": "(expected|immediate)?(reward|r)",
    "cost": "cost|c",
    "ends": "(is)?(done|terminal|terminated)|ends",
}
_TRUTHS = dict.fromkeys(("true", "yes", "t", "y", "1", "1.0"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "f", "n", "0", "0.0", ""), False)

Listed = dict[tuple[str, str], list[tuple[int, NamedOutcome]]]  # each outcome with its line


def read_transitions(text: str, source: str) -> Definition | None:
    """None if the text does not say that it is such a list."""
    if re.search(r"(?im)^transition[ \t]+\d", text[:100_000]):
        return _read_keyword_lines(text, source)
    if not re.search(r"(?i)\b(a|act)\b|action", text[:10_000]):
        return None
    table = Separated(io.StringIO(normalize("NFC", text)), source)
    line, header = next(iter(table), (0, []))
    columns = _columns(header[:100])
    if not {"state", "action"} <= columns.keys() or (
        len(columns) < 3 and "action" not in map(str.lower, header)
    ):
        return None
    if "next_state" not in columns:
        raise table.error(
            line, f"no column for the next state. A list of transitions has {COLUMNS}"
        )
    # Other columns are ignored, unless one may be a misspelt probability or reward.
    others = [title for n, title in enumerate(header) if title and n not in columns.values()]
    if others and not ("probability" in columns and {"reward", "cost"} & columns.keys()):
        problem = f"unknown column {others[0][:30]!r}. A list of transitions has {COLUMNS}"
        raise table.error(line, problem)
    return _read_rows(table, columns, skipped=line)


def read_untitled_transitions(text: str, source: str) -> Definition | None:
    """Five columns with no header, if only one of the last two can be the probabilities."""
    table = Separated(io.StringIO(text), source)
    if table.width != 5 or not re.search(r"[2-9]", text):  # or a map of 0 and 1
        return None
    readings = []
    for chance, reward in ((3, 4), (4, 3)):
        columns = {
            "state": 0,
            "action": 1,
            "next_state": 2,
            "probability": chance,
            "reward": reward,
        }
        with suppress(InputError):
            readings.append(_read_rows(table, columns, skipped=0))
    if len(readings) > 1 and readings[0] != readings[1]:
        raise InputError(f"{source}: which column is the reward? Add a header, such as {COLUMNS}")
    return readings[0] if readings else None


def _columns(header: Sequence[str]) -> dict[str, int]:
    titles = [
        re.sub(r"^id|\(.*\)|[\s_.-]|id$", "", title.lower().replace("′", "'")) for title in header
    ]
    found: dict[str, int] = {}
    for number, title in enumerate(titles):
        for column, form in _TITLES.items():
            if re.fullmatch(form, title) and (column not in found or len(title) > 1):
                found[column] = number
    return found


def _read_rows(table: Separated, columns: dict[str, int], skipped: int) -> Definition:
    if table.line_count > MOST_ROWS:
        raise InputError(f"{table.source}: more than the limit of {MOST_ROWS:,} transitions")
    listed: Listed = defaultdict(list)
    paid = "cost" if "cost" in columns and "reward" not in columns else "reward"
    number = cache(partial(_number, table.number))  # few numbers, many times over
    for line, fields in table:
        if line <= skipped:
            continue
        try:
            if len(fields) <= max(columns.values()) or any(fields[table.width :]):
                raise InputError(f"{len(fields)} fields, but most rows have {table.width}")
            row = {column: fields[number] for column, number in columns.items()}
            state, action, to = (_name(row, key) for key in ("state", "action", "next_state"))
            if (ends := _TRUTHS.get(row.get("ends", "").lower())) is None:
                raise InputError(f"{row['ends'][:30]!r} must be true or false")
            chance = number("probability", row.get("probability", "1"))
            reward = number(paid, row.get(paid) or "0")
        except InputError as error:
            raise table.error(line, str(error)) from None
        listed[state, action].append((line, NamedOutcome(to, reward, chance, ends=ends)))
    return _definition(listed, table.source, costs=paid == "cost")


def _read_keyword_lines(text: str, source: str) -> Definition:
    """Lines such as `transition 0 1 2 REWARD PROBABILITY`, `end 3`, `start 0`, `discount 0.9`."""
    read = DecimalMark(" ").number
    listed: Listed = defaultdict(list)
    said: dict[str, list[str]] = {}
    for line, row in enumerate(text.lower().split("\n"), 1):
        match row.split():
            case ["transition", state, action, to, reward, chance]:
                with located(f"{source}, line {line}"):
                    numbers = _number(read, "reward", reward), _number(read, "probability", chance)
                listed[state, action].append((line, NamedOutcome(to, *numbers)))
            case ["transition", *_]:
                raise error_at(
                    source, line, "write: transition STATE ACTION NEXT REWARD PROBABILITY"
                )
            case [keyword, *values]:
                said[keyword] = values
    going_on = {pair: each for pair, each in listed.items() if pair[0] not in said.get("end", ())}
    definition = _definition(going_on, source)
    if said.get("discount"):
        with located(source):
            gamma = _number(read, "discount", said["discount"][0])
        definition = replace(definition, settings={"gamma": gamma})
    return replace(definition, start=said["start"][0]) if said.get("start") else definition


def _name(row: dict[str, str], column: str) -> str:
    if not row[column]:
        raise InputError(f"the {column.replace('_', ' ')} is empty")
    return (
        row[column].removesuffix(".0") if row[column][:-2].isdigit() else row[column]
    )  # a spreadsheet's 3.0 is state 3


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


def _definition(listed: Listed, source: str, costs: bool = False) -> Definition:
    """A state is an end if it has no rows, or if all that it does is stay for nothing."""
    entered = (outcome.to for outcomes in listed.values() for _, outcome in outcomes)
    states: States = {name: {} for name in _in_order([*(state for state, _ in listed), *entered])}
    _check_spelling(listed, source)
    stays = dict.fromkeys(states, True)
    for (state, action), numbered in listed.items():
        outcomes = tuple(outcome for _, outcome in numbered if outcome.probability)
        if outcomes:  # a full table lists an action that is not offered with probabilities of 0
            with located(f"{source}, line {numbered[0][0]}: state {state!r}, action {action!r}"):
                check_chances(outcome.probability for outcome in outcomes)
            states[state][action] = outcomes
            stays[state] &= all(o.to == state and not o.reward for o in outcomes)
    states = {state: {} if stays[state] else offered for state, offered in states.items()}
    if not (start := next((state for state, offered in states.items() if offered), None)):
        raise InputError(f"{source}: no transition leads anywhere. A list of them has {COLUMNS}")
    ends = any(stays.values()) or any(o.ends for each in listed.values() for _, o in each)
    return Definition(
        costs=costs,
        start=start,
        states=states,
        actions=_in_order(action for _, action in listed),
        settings={} if ends else {"gamma": 0.99},
    )


def _check_spelling(listed: Listed, source: str) -> None:
    """A next state with no rows is an end, so `High` for `high` would change the world unseen."""
    acting = {state for state, _ in listed}
    alike = {state.casefold().rstrip("."): state for state in acting}
    for line, outcome in chain.from_iterable(listed.values()):
        if outcome.to not in acting and (meant := alike.get(outcome.to.casefold().rstrip("."))):
            raise error_at(source, line, f"{outcome.to!r} has no rows. Did you mean {meant!r}?")


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    """As they first appear, or by value if all are numbers."""
    unique = tuple(dict.fromkeys(names))
    numbered = all(re.fullmatch(r"-?\d{1,15}", name) for name in unique)
    return tuple(sorted(unique, key=int)) if numbered else unique
