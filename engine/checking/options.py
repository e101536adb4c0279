"""What the user says that a loop was meant to do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.checking.rules import RULES
from qtui.engine.errors import InputError, unknown
from qtui.engine.learning.own.code import names_code
from qtui.engine.learning.settings import Settings
from qtui.engine.learning.starts import PROBING_STARTS
from qtui.engine.logs.log import Log
from qtui.engine.options import options_of, parse_options
from qtui.engine.worlds.q_files import load_q
from qtui.engine.worlds.world import World

OPTIONS = "algo", "alpha", "alpha_decay", "gamma", "epsilon", "init"


@dataclass(frozen=True)
class Given:
    """None for what was left out."""

    algo: str | None = None
    alpha: float | None = None
    alpha_decay: float | None = None
    gamma: float | None = None
    epsilon: float | None = None
    init: float | str | None = None

    @property
    def has_numbers(self) -> bool:
        """Whether both α and γ are settled."""
        return bool(self.alpha or self.alpha_decay) and self.gamma is not None

    def starting_values(self, log: Log, world: World | None) -> Floats | float | None:
        """In rewards; NaN for values that vary from seed to seed."""
        values: Floats | float | None
        if self.init in PROBING_STARTS or names_code(self.init):
            return np.nan
        if not isinstance(self.init, str):
            values = self.init
        elif not world or (self.init == "world" and world.initial_q is None):
            raise InputError(f"--init {self.init} needs a --world, to say which value is whose")
        else:
            values = world.initial_q if self.init == "world" else load_q(Path(self.init), world)[0]
        return 0.0 - values if log.costs and values is not None else values


def parse_given(options: Mapping[str, object]) -> Given:
    if names_code(options.get("algo")):
        raise InputError(
            f"--algo {options['algo']}: a loop is judged against the textbook's rules only. "
            "To see your rule's working, give it to qtui trace"
        )
    rule = RULES.get(str(options.get("algo")))  # some, such as td, are no run's rule
    meant = parse_options(Settings, {**options, "algo": "q"} if rule else options)
    for name in meant.keys() - set(OPTIONS):
        raise InputError(f"{options_of(Settings)[name].flag} plays no part in checking a loop")
    if meant.get("algo", "q") not in RULES:
        raise unknown("rule to check", meant["algo"], RULES)
    if meant.get("alpha_decay") and "alpha" in meant:
        raise InputError("--alpha would be ignored: --alpha-decay makes α 1/n^ω")
    return replace(Given(**meant), algo=rule.name) if rule else Given(**meant)
