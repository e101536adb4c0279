"""Make a world from its transitions. Text, records, a `P` dict and arrays become one table."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

import numpy as np

from qtui.engine import headings
from qtui.engine.arrays import Floats
from qtui.engine.errors import InputError, error_at, require_known
from qtui.engine.formats import are_records, described, entries, is_list, is_nested, numbers
from qtui.engine.headings import LabelledTable, Row, find_columns, require_once, text_of, truth
from qtui.engine.separated import Separated, number_or_word
from qtui.engine.worlds.definition import Definition, NamedOutcome, States
from qtui.engine.worlds.world import check_chances

COLUMNS = ("state", "action", "next_state", "probability", "reward")
_REWARD_FIRST = (*COLUMNS[:3], "reward", "probability")
MOST_ROWS = 500_000
_FORM = f"A list of transitions has {','.join(COLUMNS)}"
_FORMS = "a name, a file, an environment, a map's rows, transitions, a P dict, or arrays P and R"
_HEADINGS = {
    "state": headings.STEP_COLUMNS["state"] + " startstate source src",
    "action": headings.STEP_COLUMNS["action"],
    "next_state": headings.STEP_COLUMNS["next_state"] + " endstate target dest new",
    "reward": headings.STEP_COLUMNS["reward"] + " c",
    "probability": "prob p pr chance t tp transitionprob transitionprobability",
    "done": f"terminated {headings.STEP_COLUMNS['terminated']} {headings.STEP_COLUMNS['done']}",
}
_KEYS = {
    "P": "transitions t transition transitionprobabilities transitionmatrix",
    "R": "rewards reward",
    "discount": "gamma discountfactor discountrate γ",
    "start": "startstate initialstate initial",
    "end": "ends terminal terminals terminalstates endstates",
    "states": "statenames",
    "actions": "actionnames",
    "first_axis": "",
}

Listed = dict[tuple[str, str], list[tuple[int | str, NamedOutcome]]]  # each with its place
Facts = Mapping[str, Sequence[str]]  # what a file says beside its transitions, by `_KEYS`


def read_transitions(text: str) -> Definition | None:
    """None if the text does not say that it is such a list."""
    if re.search(r"(?im)^transition[ \t]+\d", text[:100_000]):
        return _read_keyword_lines(text)
    if not re.search(r"(?i)\b(a|act)\b|action", text[:10_000]):
        return None
    rows = iter(separated := Separated(io.StringIO(text)))
    columns = _columns_of(header := next(rows, (0, []))[1])
    is_clear = len(columns) > 2 or "action" in map(str.lower, header)
    if not (is_clear and {"state", "action"} <= columns.keys()):
        return None
    return _definition(LabelledTable(header, _limited(rows), separated.number), {})


def read_headless(text: str) -> Definition | None:
    """Five columns with no header, if only one of the last two can be the probabilities."""
    separated, readings = Separated(io.StringIO(text)), []
    if separated.width != len(COLUMNS) or not re.search(r"[2-9]", text):  # or a map of 0 and 1
        return None
    for header in (COLUMNS, _REWARD_FIRST):
        with suppress(InputError):
            table = LabelledTable(header, _limited(separated), separated.number)
            readings.append(_definition(table, {}))
    if len(readings) > 1 and readings[0] != readings[1]:
        raise InputError(f"which column is the reward? Add a header. {_FORM}")
    return next(iter(readings), None)


def _read_keyword_lines(text: str) -> Definition:
    """Lines such as `transition 0 1 2 REWARD PROBABILITY`, `end 3`, `start 0`, `discount 0.9`."""
    rows, facts = list[Row](), dict[str, list[str]]()
    for line, row in enumerate(text.lower().split("\n"), 1):
        match row.split():
            case ["transition", *fields]:
                rows.append((line, fields))
            case ["start" | "end" | "discount" as keyword, *values] if values:
                facts[keyword] = values
    return _definition(LabelledTable(_REWARD_FIRST, rows), facts)


def transitions_in(data: Any) -> Definition:
    """Records, a `P` dict, or arrays P and R. Other facts may stand beside them."""
    keys = find_columns([*map(str, data)][:100], _KEYS) if isinstance(data, Mapping) else {}
    given = {part: data[key] for part, key in keys.items()} if "P" in keys else {"P": data}
    for key, value in data.items() if "P" in keys else ():
        if key not in keys.values() and is_nested(value):  # a title or a count does no harm
            raise InputError(f"unknown key {str(key)[:30]!r}. Use {', '.join(_KEYS)}")
    table, rewards = given.pop("P"), given.pop("R", None)
    facts = {key: _fact(key, value) for key, value in given.items() if value is not None}
    if len(ends := facts.get("end", [])) > len(set(ends)):
        raise InputError("list each terminal state once, and not a 0 or 1 for every state")
    if rewards is not None:
        return _from_arrays(numbers(table), numbers(rewards), facts)
    if are_records(table) and find_columns(list(map(str, table[0]))[:100], headings.STEP_COLUMNS):
        return _definition(LabelledTable.of_records(table), facts)
    rows = _limited(_rows_of_p(table))
    facts["states"] = facts.get("states") or [text_of(state) for state, _ in entries(table)]
    return _definition(LabelledTable((*COLUMNS, "done"), rows), facts)


def _fact(key: str, value: Any) -> list[str]:
    """A count of the states or of the actions tells nothing new. A start may be a cell."""
    if is_list(value) and key not in ("start", "discount"):
        return list(map(text_of, value))
    return [] if key in ("states", "actions") else [text_of(value)]


def _rows_of_p(table: Any) -> Iterator[Row]:
    """As Gymnasium has it: P[state][action] lists (probability, next state, reward, ends)."""
    try:
        for state, offered in entries(table):
            for action, listed in entries(offered):
                for chance, to, reward, *ends in listed:
                    fields = state, action, to, chance, reward, ends[0] if ends else False
                    yield f"P[{state}][{action}]", fields
    except (TypeError, ValueError):
        raise InputError(f"this is {described(table)}, and a world is {_FORMS}") from None


def _from_arrays(chances: Floats, rewards: Floats, facts: Facts) -> Definition:
    axis = _action_axis(chances.shape, "".join(facts.get("first_axis", ())).lower())
    p = np.moveaxis(chances, axis, 1)
    states, actions, _ = p.shape
    if rewards.shape == chances.shape:
        r = np.moveaxis(rewards, axis, 1)
    elif rewards.shape in ((states, actions), (states,)):
        r = rewards.reshape(states, -1, 1)
    elif rewards.shape == (actions, states):
        r = rewards.T[:, :, None]
    else:
        raise InputError(f"R is {described(rewards)}. Make it {states} × {actions}, or like P")
    state_names = facts.get("states") or list(map(str, range(states)))
    action_names = facts.get("actions") or list(map(str, range(actions)))
    if (len(set(state_names)), len(set(action_names))) != (states, actions):
        raise InputError(f"P has {states} states and {actions} actions. Name each of them once")
    r = np.broadcast_to(r, p.shape)
    possible = np.unravel_index(np.flatnonzero(p)[: MOST_ROWS + 1], p.shape)
    rows = _limited(
        ("P", (state_names[s], action_names[a], state_names[to], chance, reward))
        for s, a, to, chance, reward in zip(*possible, p[possible], r[possible], strict=True)
    )
    named = {"states": state_names, "actions": action_names}
    return _definition(LabelledTable(COLUMNS, rows), {**facts, **named})


def _action_axis(shape: tuple[int, ...], first_axis: str) -> int:
    """The axis that is not as long as the other two, which are the state and the next state."""
    axes = [n for n in range(3) if len(shape) == 3 and shape[n - 1] == shape[n - 2]]
    if not axes:
        raise InputError(f"P is {' × '.join(map(str, shape))}. Make it actions × states × states")
    if len(axes) > 1 and first_axis not in ("action", "state"):
        problem = "with as many actions as states, P may be P[a][s][s′] or P[s][a][s′]"
        raise InputError(f'{problem}. Add the key first_axis, as "action" or "state"')
    return axes[0] if len(axes) == 1 else int(first_axis == "state")


def _limited(rows: Iterable[Row]) -> list[Row]:
    if len(listed := list(islice(rows, MOST_ROWS + 1))) > MOST_ROWS:
        raise InputError(f"more than the limit of {MOST_ROWS:,} transitions")
    return listed


def _definition(table: LabelledTable, facts: Facts) -> Definition:
    columns, width = _columns_of(table.header), len(table.header)
    _check_columns(table.header, columns)
    paid = table.header[columns["reward"]] if "reward" in columns else ""
    costs = bool(re.match(r"(?i)c(ost)?\b", paid))
    number, is_done = cache(partial(_number, table.number)), cache(_is_done)  # fields repeat
    listed: Listed = defaultdict(list)
    ends = set(facts.get("end", ()))
    for place, fields in table.rows:
        try:
            if len(fields) <= max(columns.values()) or any(fields[width:]):
                raise InputError(f"{len(fields)} fields, and not {', '.join(table.header)}")
            row = {column: text_of(fields[at]) for column, at in columns.items()}
            state, action, to = (_name(row, column) for column in COLUMNS[:3])
            chance = number("probability", row.get("probability") or "1")
            reward = number("cost" if costs else "reward", row.get("reward") or "0")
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
    return LabelledTable(titles, []).columns(_HEADINGS)


def _check_columns(header: Sequence[str], columns: dict[str, int]) -> None:
    """Other columns are ignored, unless one may be a misspelt probability or reward."""
    require_once(header, [header[number] for number in columns.values()])
    for column in COLUMNS[:3]:
        if column not in columns:
            raise InputError(f"no column for the {column.replace('_', ' ')}. {_FORM}")
    others = [title for n, title in enumerate(header) if title and n not in columns.values()]
    if others and not {"probability", "reward"} <= columns.keys():
        raise InputError(f"unknown column {others[0][:30]!r}. {_FORM}")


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
    """It may be a fraction or a percentage."""
    top, _, bottom = field.replace("%", "/100").partition("/")
    low, high = (-1e300, 1e300) if what in ("reward", "cost") else (0, 1)
    match number_or_word(top.strip(), read), number_or_word(bottom or "1", read):
        case float(over), float(under) if under and low <= over / under <= high:
            return over / under
    kind = "a finite number" if low else "from 0 to 1"
    raise InputError(f"the {what} must be {kind}, not {field[:30]!r}")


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
