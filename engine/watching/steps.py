"""The calls that step or reset an environment, with what they were given and gave back."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from . import messages
from .outbox import Outbox
from .sites import Sites
from .values import ARRAY, DICT, INTEGER, KINDS, NAN, Names, as_array, number_of

MOST_LABELS = 200_000
LARGEST_STATE = 100  # numbers in an observation that is worth a name


class Steps:
    def __init__(
        self, registry: Sites, outbox: Outbox, names: Names, on_step: Callable[[int], None]
    ) -> None:
        self.counts: dict[int, int] = {}  # by site
        self._sites, self._outbox, self._names, self._on_step = registry.all, outbox, names, on_step
        self._labels: dict[Any, float] = {}
        self._environments: dict[int, tuple[int, Any]] = {}
        self._numbers: set[type] = {int, float, bool}  # and others, as they are met
        self._made = 0

    def stepped(self, number: int, result: Any, environment: Any, *given: Any) -> Any:
        results = result if isinstance(result, (tuple, list)) else (result,)
        if result is None or len(results) > 8:
            return result
        self.counts[number] = count = self.counts.get(number, 0) + 1
        self._on_step(count)
        outbox, code = self._outbox, self._code
        if count == 1:
            self._sites[number].tell(outbox)
            flags = [type(each).__name__ in ("bool", "bool_") for each in results]
            outbox.fact(messages.FLAGS, number, flags)
        outbox.clock += 1
        row: list[float] = [outbox.clock, self._number(environment)]
        for value in (*given, *results):
            row.append(value if type(value) in self._numbers else code(value))
        outbox.row((messages.STEPS, number, len(given), len(results)), row)
        return result

    def reset(self, result: Any, environment: Any) -> Any:
        self._outbox.clock += 1
        has_info = type(result) is tuple and len(result) == 2 and isinstance(result[1], dict)
        start = self._code(result[0] if has_info else result)
        row = self._outbox.clock, self._number(environment), start
        self._outbox.row((messages.RESETS,), row)
        return result

    def drop_unused(self) -> None:
        for key, held in list(self._environments.items()):
            if held[1] is not None and sys.getrefcount(held[1]) <= 2:
                del self._environments[key]

    def _number(self, environment: Any) -> int:
        held = self._environments.get(id(environment))
        if held is None:
            self._made += 1
            held = self._environments[id(environment)] = self._made, environment
            if world := _registered_world(environment):
                self._outbox.fact(messages.WORLD, self._made, world)
        return held[0]

    def _code(self, value: Any) -> float:
        """A number as itself, and a state or action by its label."""
        kind = KINDS[type(value)]
        if kind <= INTEGER:
            self._numbers.add(type(value))
            return value  # type: ignore[no-any-return]
        if kind == DICT:  # the old Gym says in `info` whether it was cut off
            return float(bool(dict.get(value, "TimeLimit.truncated")))
        try:
            return self._labels[value] if type(value) in (tuple, str) else self._label(value)
        except (KeyError, TypeError):
            return self._label(value)

    def _label(self, value: Any) -> float:
        try:
            if KINDS[type(value)] == ARRAY:
                array = as_array(value)
                if array.size == 1:
                    return number_of(array)
                if array.size > LARGEST_STATE or not float(array.flat[0]).is_integer():
                    return NAN
            elif not isinstance(value, (tuple, list, str)) and not hasattr(value, "name"):
                return number_of(value)
            plain = self._names.plain(value)
            if KINDS[type(plain)] == INTEGER:
                return float(plain)
            if plain not in self._labels and len(self._labels) < MOST_LABELS:
                self._labels[plain] = messages.LABEL + self._outbox.number(messages.LABELS, plain)
            return self._labels.get(plain, NAN)
        except Exception:  # the script must go on, whatever its states are
            return NAN


def _registered_world(environment: Any) -> tuple[str, str, dict[str, Any], int] | None:
    """The library, id, arguments and step limit of an environment that Gym or Gymnasium made."""
    libraries = {base.__module__.partition(".")[0] for base in type(environment).__mro__}
    library = next(iter(libraries & {"gym", "gymnasium"}), None)
    try:
        spec = environment.spec if library else None
        if not (library and spec):
            return None
        arguments = {
            name: [str(row) for row in value] if name == "desc" and value else value
            for name, value in getattr(spec, "kwargs", {}).items()
            if isinstance(value, (bool, int, float, str, type(None))) or name == "desc"
        }
        if schedule := spec.kwargs.get("reward_schedule"):
            arguments["reward_schedule"] = tuple(map(float, schedule))
        return library, str(spec.id), arguments, int(spec.max_episode_steps or 0)
    except Exception:
        return None
