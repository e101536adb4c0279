"""Variants laid out along the one or two numeric options that they vary."""

from typing import NamedTuple

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.experiments.comparison import Comparison
from qtui.engine.experiments.trials import VariantResult
from qtui.engine.experiments.variants import OptionChoice, OptionChoices

FEWEST_VALUES = 3  # of a lone option: two are better seen as two learning curves


class Dimension(NamedTuple):
    label: str
    choices: list[OptionChoice]  # by ascending value

    @property
    def values(self) -> Floats:
        return np.array([choice.value for choice in self.choices], float)


class Sweep(NamedTuple):
    columns: Dimension
    rows: Dimension | None  # without it, a group has one row
    # The variants that differ only along the axes: their label, and their results by [row, column].
    groups: list[tuple[str, list[list[VariantResult]]]]


def sweep_of(comparison: Comparison) -> Sweep | None:
    """Along the numeric options with the most values. A variant that ignores one is repeated."""
    varied: dict[str, dict[OptionChoice, None]] = {}
    for variant in comparison.plan.variants:
        for choice in variant.own:
            varied.setdefault(choice.key, {})[choice] = None
    numeric = [
        Dimension(next(iter(choices)).label, sorted(choices, key=lambda choice: choice.value))
        for choices in varied.values()
        if not any(isinstance(choice.value, str) for choice in choices)
    ]
    axes = sorted(numeric, key=lambda axis: -len(axis.choices))[:2]
    if sum(len(axis.choices) for axis in axes) < FEWEST_VALUES:
        return None

    on_axes = {choice for axis in axes for choice in axis.choices}
    members: dict[OptionChoices, list[VariantResult]] = {}
    for result in comparison.results:
        rest = tuple(choice for choice in result.variant.own if choice not in on_axes)
        members.setdefault(rest, []).append(result)

    columns, rows = axes[0], axes[1] if len(axes) > 1 else None
    groups = []
    for rest, results in members.items():
        places = {frozenset(on_axes.intersection(r.variant.own)): r for r in results}
        cells = [
            [result for x in columns.choices for own, result in places.items() if own <= {x, y}]
            for y in (rows.choices if rows else [None])
        ]
        if any(len(row) != len(columns.choices) for row in cells):
            return None  # the variants were not made as every combination
        groups.append((results[0].variant.label_of(rest), cells))
    return Sweep(columns, rows, groups)
