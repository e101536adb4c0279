"""Users' tables, and what their headings and labels mean: in logs, worlds and Q-tables alike."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from qtui.engine.errors import InputError
from qtui.engine.separated import MISSING

# Each column of a step, and its other names with only their letters and digits, likeliest first.
_NEXT = "{0}p {0}prime next{0} {0}next new{0} {0}new {0}2 {0}t1 {0}tp1 {0}1"
STEP_COLUMNS = {
    "state": "s st obs observation currentstate curstate oldstate prevstate fromstate statefrom"
    " sourcestate from s0",
    "action": "a at act actiontaken chosenaction move a0",
    "reward": "r rew rt rt1 rwd expectedreward immediatereward cost",
    "next_state": " ".join(map(_NEXT.format, ("s", "state", "obs", "observation")))
    + " ns tostate stateto targetstate deststate to next successor",
    "next_action": " ".join(map(_NEXT.format, ("a", "action"))) + " na",
    "terminated": "terminal term isterminal isterminated",
    "done": "isdone end ends ended finished episodedone d",
}
MOST_KEYS = 200  # of records; any further keys are passed over
BLANKS = {*MISSING, "nan", "nil", "-"}
_TRUTH_WORDS = dict.fromkeys(("true", "t", "yes", "y", "1", "wahr", "vrai"), 1.0)
_TRUTH_WORDS |= dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "faux"), 0.0)

Row = tuple[int | str, Sequence[Any]]  # its line, or a place such as "item 3"; and its fields


class LabelledTable(NamedTuple):
    """What a text, a list of records and a dict all become: rows of fields under a header."""

    header: Sequence[str]
    rows: Sequence[Row]
    number: Callable[[str], float] = float  # reads a field, with the table's decimal mark

    @classmethod
    def of_records(cls, records: Sequence[Mapping[Any, Any]]) -> Self:
        keys = list(dict.fromkeys(key for record in records for key in record))[:MOST_KEYS]
        rows = [(f"item {n}", list(map(record.get, keys))) for n, record in enumerate(records, 1)]
        return cls(list(map(str, keys)), rows)

    def columns(self, names: Mapping[str, str]) -> dict[str, int]:
        """Where each of the named columns is."""
        return {name: self.header.index(h) for name, h in find_columns(self.header, names).items()}


def bare(heading: str) -> str:
    """A heading as `STEP_COLUMNS` spells it: s′, s' and s_ are all sp."""
    primed = re.sub(r"(?<=\w)['′’_]$", "p", re.sub(r"\s+[(\[].*[)\]]$", "", heading.strip()))
    return re.sub(r"[\W_]", "", primed).lower()


def find_columns(headings: Sequence[str], names: Mapping[str, str]) -> dict[str, str]:
    """The heading that stands for each of the named columns."""
    spelled = {bare(heading): heading for heading in reversed(headings)}
    found = {}
    for column, others in names.items():
        if name := next((n for n in (bare(column), *others.split()) if n in spelled), None):
            found[column] = spelled.pop(name)
    if "state" in names.keys() - found.keys() and "s1" in spelled:  # beside s2
        found["state"] = spelled["s1"]
    return found


def require_once(headings: Sequence[str], used: Iterable[str]) -> None:
    for heading in used:
        if headings.count(heading) > 1:
            raise InputError(f"two columns are named {heading!r}. Rename one")


def counts_up(labels: Sequence[str], least: int = 3) -> bool:
    """Whether they are the 0, 1, 2 and so on that pandas gives to rows and columns."""
    return len(labels) >= least and all(label == str(n) for n, label in enumerate(labels))


def name_of(label: Any) -> str:
    """One spelling for a state or an action, however it was printed: 3, 3.0 or np.int64(3)."""
    text = "" if label is None else str(label).strip()
    if text.isdigit():
        return text.lstrip("0") or "0"
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)
    if grouped := re.fullmatch(r"[(\[]([^()\[\]]{1,200})[)\]]", text):
        parts = re.split(r"\s*,\s*" if "," in text else r"\s+", grouped[1].strip(" ,"))
        truths = {"True": "1", "False": "0", "true": "1", "false": "0"}
        names = [truths.get(part) or name_of(part) for part in parts]
        return f"({','.join(names)})" if len(names) > 1 else names[0]
    if re.fullmatch(r"[-+]?\d{1,15}([.,]0*|(\.\d+)?[eE]\+\d\d)?", text):
        value = float(text.replace(",", "."))
        return str(int(value)) if value.is_integer() else text
    return text


def text_of(field: Any) -> str:
    """A value in data, as a text would have it."""
    if isinstance(field, (str, float)):
        return str(field)
    return field.decode("latin-1") if isinstance(field, bytes) else name_of(field)


def truth(field: Any) -> float:
    """1 or 0, and NaN for a blank. Any other word raises ValueError."""
    name = name_of(field).lower().removeprefix("np.").removesuffix("_")
    if name not in _TRUTH_WORDS and name not in BLANKS:
        raise ValueError
    return _TRUTH_WORDS.get(name, math.nan)
