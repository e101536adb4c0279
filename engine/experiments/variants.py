"""From options that list several values to the variants that they stand for."""

import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from numbers import Integral
from os import PathLike
from typing import NamedTuple

import numpy as np

from qtui.engine.errors import InputError
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.learning.starts import is_table
from qtui.engine.options import (
    Count,
    Number,
    Option,
    Pairs,
    RowCol,
    Verbatim,
    find_option,
    options_of,
)
from qtui.engine.trust import part_of
from qtui.engine.worlds.load import WorldLike, load_world
from qtui.engine.worlds.options import Order, UnusedOption, WorldOptions
from qtui.engine.worlds.world import MOST_OUTCOMES, World

MOST_VARIANTS = 200
MOST_COMBINATIONS = 10_000  # before those that differ only in an unused option are merged

_OF_WORLD = options_of(WorldOptions)
_OPTIONS = {**options_of(Settings), **_OF_WORLD}


class OptionChoice(NamedTuple):
    """One value of one option."""

    option: str
    text: str  # as it was typed
    key: str  # what its column is called: `n_step`, `lambda`, or for KEY=VALUE `env_arg.KEY`
    label: str  # what its axis is called
    value: float | str  # a number where it is one


OptionChoices = tuple[OptionChoice, ...]


@dataclass(frozen=True, eq=False)
class Variant:
    source: str  # the world, as the user named it
    world: World
    settings: Settings
    choices: OptionChoices  # the given options that it uses
    own: OptionChoices  # those of them that set it apart
    nickname: str = ""
    nicknamed: OptionChoices = ()  # the choices that the nickname stands for
    suffix: str = ""  # tells apart variants whose functions have one name

    @cached_property
    def label(self) -> str:
        """For people: SARSA, α 0.5."""
        return self.label_of(self.own) + self.suffix

    def label_of(self, choices: OptionChoices) -> str:
        methods = {"algo": self.settings.rule.label, "explore": self.settings.exploration.label}
        words = [self.nickname] if self.nickname and set(self.nicknamed) <= set(choices) else []
        rest = [choice for choice in choices if not (words and choice in self.nicknamed)]
        words += [methods.get(c.option) or f"{_OPTIONS[c.option].label} {c.text}" for c in rest]
        return ", ".join(words) or self.settings.rule.label

    @property
    def name(self) -> str:
        """For programs: algo=sarsa alpha=0.5."""
        own = " ".join(f"{_OPTIONS[choice.option].flag[2:]}={choice.text}" for choice in self.own)
        return own + self.suffix or f"algo={self.settings.algo}"

    @property
    def used_settings(self) -> dict[str, object]:
        """As plain values: a user's rule is a text that also holds its code."""
        used = [name for name in options_of(Settings) if not self.settings.why_ignored(name)]
        values = {_OPTIONS[n].key: getattr(self.settings, n) for n in used if n != "seed"}
        return {key: str.__str__(v) if isinstance(v, str) else v for key, v in values.items()}

    def settings_of(self, seed: int) -> Settings:
        """`Run(variant.world, variant.settings_of(seed))` is that seed's run, bit for bit."""
        return replace(self.settings, seed=seed)

    def command(self, seed: int) -> str:
        """The command line that opens one seed's run in the app."""
        words = [word for c in self.choices for word in (_OPTIONS[c.option].flag, c.text)]
        return shlex.join(["qtui", self.source, *words, "--seed", str(seed)])

    def __repr__(self) -> str:
        return f"<Variant {self.name!r} in {self.world.name!r}>"


def variants_in(
    worlds: Sequence[WorldLike], options: Mapping[str, object], labels: Sequence[str] = ()
) -> list[Variant]:
    """The variants of each world in turn."""
    found: dict[str, list[Variant]] = {}
    for world in worlds:
        variants = _labelled(variants_of(world, options), labels)
        if (source := variants[0].source) in found:
            if isinstance(world, str | PathLike):
                raise InputError(f"{source} is given twice")
            source = f"{source} {len(found) + 1}"
        found[source] = [replace(variant, source=source) for variant in variants]
    return [variant for variants in found.values() for variant in variants]


def _labelled(variants: list[Variant], labels: Sequence[str]) -> list[Variant]:
    """There is a label for each variant, or else for each line of a sweep."""
    worded = {c.key for variant in variants for c in variant.own if isinstance(c.value, str)}
    lines = [tuple(c for c in variant.own if c.key in worded) for variant in variants]
    for named in ([variant.own for variant in variants], lines):
        if len(set(named)) == len(labels):
            label = dict(zip(dict.fromkeys(named), labels, strict=True))
            pairs = zip(variants, named, strict=True)
            return [replace(variant, nickname=label[own], nicknamed=own) for variant, own in pairs]
    if labels:
        raise InputError(f"--label: give one for each of the {len(variants)} variants, in order")
    return variants


def variants_of(world: WorldLike, options: Mapping[str, object]) -> list[Variant]:
    """Every combination of the listed values, the first option varying slowest.

    A value is a text such as "0.1,0.5", or a list. An option multiplies only the variants
    that use it, and is refused if none does.
    """
    axes = [axis for name, value in options.items() for axis in _axes(name, value)]
    of_world = [axis for axis in axes if axis[0].option in _OF_WORLD]
    of_learning = [axis for axis in axes if axis not in of_world]
    _limit(math.prod(map(len, axes)), MOST_COMBINATIONS)
    _limit(math.prod(map(len, of_world)), MOST_VARIANTS)

    refusals: dict[str, InputError] = {}
    found: dict[OptionChoices, tuple[World, Settings]] = {}
    for world_choices, built in _worlds(world, of_world, refusals).items():
        for choices in product(*of_learning):
            used, settings = _settings(built, choices, refusals)
            found[used + world_choices] = built, settings
    _limit(len(found), MOST_VARIANTS)
    for name in refusals.keys() - {choice.option for choices in found for choice in choices}:
        raise refusals[name]

    is_named = isinstance(world, str | PathLike)
    source = str(world) if is_named else next(iter(found.values()))[0].name
    varied = {choice for axis in axes if len(axis) > 1 for choice in axis}
    variants, seen = [], Counter[str]()
    for choices, (built, settings) in found.items():
        own = tuple(choice for choice in choices if choice in varied)
        variant = Variant(source, built, settings, choices, own)
        seen[name := variant.name] += 1
        variants.append(replace(variant, suffix=f" #{seen[name]}") if seen[name] > 1 else variant)
    return variants


def _axes(spelling: str, value: object) -> list[list[OptionChoice]]:
    """An option's distinct values. KEY=VALUE pairs make one list for each key."""
    option = find_option(_OPTIONS, spelling)
    if option.name == "seed":
        raise InputError("seed takes no list here: give the first seed, and how many seeds")
    axes: dict[str, dict[object, OptionChoice]] = {}
    for text in _texts(option, value):
        choice = _choice(option, text)
        axes.setdefault(choice.key, {}).setdefault(option.parse(text), choice)
    return [list(axis.values()) for axis in axes.values()]


def _choice(option: Option, text: str) -> OptionChoice:
    key, label, value, kind = option.key, option.label, text, option.kind
    if isinstance(kind, Pairs):
        split = text.find("=", 1)
        key = label = f"{key}.{text[:split]}"
        value, kind = text[split + 1 :], Number()
    with suppress(InputError):
        if isinstance(number := kind.parse(value), int | float):
            return OptionChoice(option.name, text, key, label, number)
    return OptionChoice(option.name, text, key, label, value)


def _texts(option: Option, value: object) -> list[str]:
    """Each value that is listed, by Python or by commas."""
    is_own_table = option.name == "init" and is_table(value)
    if isinstance(value, Verbatim) or callable(value) or is_own_table:
        return [option.parse(value)]
    value = value[()] if isinstance(value, np.ndarray) else value  # unwraps a single number
    if isinstance(value, Iterable) and not isinstance(value, str):
        items = list(value)
        if not items:
            raise InputError(f"{option.flag}: the list of values is empty")
        if not _is_one_value(option, items):
            return [text for item in items for text in _texts(option, item)]
        value = ",".join(map(str, items))
    if isinstance(value, float | np.floating):  # np.linspace gives 0.30000000000000004
        value = f"{float(str(value)):.15g}"
    return [] if value is None else [part_of(value, text) for text in _split(option, str(value))]


def _is_one_value(option: Option, items: list[object]) -> bool:
    """A cell's row and column, or the names in an order of actions."""
    if isinstance(option.kind, RowCol):
        return all(isinstance(item, Integral) for item in items)
    return isinstance(option.kind, Order) and all(isinstance(i, str) and i.isalpha() for i in items)


def _split(option: Option, text: str) -> list[str]:
    """Commas separate values, unless they belong to one: a cell, a pair, a file's name, 10,000."""
    if isinstance(option.kind, RowCol | Order | Pairs):
        return [text]
    if option.name in ("init", "algo", "explore") and os.path.isfile(text):  # noqa: PTH113 (never raises)
        return [text]
    if isinstance(option.kind, Count) and re.search(r",0\d\d\b", text):
        if re.fullmatch(r"\d{1,3}(,0\d\d)+", text):
            return [text]
        raise InputError(f"{option.flag}: commas separate values, so write 10000, not 10,000")
    return [piece.strip() for piece in text.split(",") if piece.strip()] or [text]


def _worlds(
    world: WorldLike, axes: list[list[OptionChoice]], refusals: dict[str, InputError]
) -> dict[OptionChoices, World]:
    """Each distinct world, by the choices that have an effect on it."""
    worlds: dict[OptionChoices, World] = {}
    for choices in product(*axes):
        while choices not in worlds:
            try:
                worlds[choices] = load_world(world, **_given(choices))
            except UnusedOption as error:
                refusals[error.option] = error
                choices = tuple(choice for choice in choices if choice.option != error.option)
        if sum(each.outcomes.size for each in worlds.values()) > 4 * MOST_OUTCOMES:
            raise InputError("too many large worlds to hold at once. List fewer world options")
    return worlds


def _given(choices: OptionChoices) -> dict[str, object]:
    """As keywords. An option of KEY=VALUE pairs may have several choices."""
    given: dict[str, object] = {}
    for name, text, *_ in choices:
        is_pairs = isinstance(_OPTIONS[name].kind, Pairs)
        given[name] = [each.text for each in choices if each.option == name] if is_pairs else text
    return given


def _settings(
    world: World, choices: OptionChoices, refusals: dict[str, InputError]
) -> tuple[OptionChoices, Settings]:
    """The choices that have an effect beside the others, and the settings that they make."""
    settings = settings_for(world, _given(choices), strict=False)
    ignored = [choice.option for choice in choices if settings.why_ignored(choice.option)]
    for name in ignored:
        reason = f"would be ignored by every variant: {settings.why_ignored(name)}"
        refusals.setdefault(name, InputError(f"{_OPTIONS[name].flag} {reason}"))
    used = tuple(choice for choice in choices if choice.option not in ignored)
    return used, settings_for(world, _given(used))


def _limit(count: int, most: int) -> None:
    if count > most:
        raise InputError(f"{count:,} variants are more than the limit of {MOST_VARIANTS}")
