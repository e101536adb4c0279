"""How a world is learned: the three methods, and how they fit with the other settings."""

import os
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any, NamedTuple

from qtui.engine.errors import InputError, located
from qtui.engine.learning.exploration import EXPLORATIONS, Exploration
from qtui.engine.learning.own.code import FUNCTIONS, OwnCode, names_code, own_code
from qtui.engine.learning.own.methods import exploration_of, rule_of
from qtui.engine.learning.parameters import Parameters
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.starts import PROBING_STARTS, StartingValues
from qtui.engine.options import Name, option, options_of, parse_options
from qtui.engine.trust import require_named
from qtui.engine.worlds.world import World


class Planner(NamedTuple):
    """A way to plan, from chapter 4 of Sutton and Barto. `--algo` names it beside the rules."""

    name: str
    label: str
    uses: tuple[str, ...]  # the only settings that it reads, beside γ


_SWEEPS = "sweep", "theta"
VALUE_ITERATION = Planner("value-iteration", "Value iteration", _SWEEPS)
POLICY_EVALUATION = Planner("policy-evaluation", "Policy evaluation", (*_SWEEPS, "policy"))
POLICY_ITERATION = Planner("policy-iteration", "Policy iteration", (*_SWEEPS, "policy", "ties"))
PLANNERS = {each.name: each for each in (VALUE_ITERATION, POLICY_EVALUATION, POLICY_ITERATION)}
ALGORITHMS: Mapping[str, Rule | Planner] = ChainMap[str, Any](PLANNERS, RULES)


@dataclass(frozen=True)
class Method(Name):
    """The name of a built-in method, or the user's own."""

    placeholder: str = "NAME|FILE.py"
    setting: str = field(kw_only=True)
    takes_objects = True

    def parse(self, text: object) -> str:
        if names_code(text):
            return own_code(text, self.setting)
        if not isinstance(text, str | os.PathLike):
            raise InputError(f"give a name, a Python file or a function, not {type(text).__name__}")
        return super().parse(str(text).strip())


@dataclass(frozen=True)
class Settings(Parameters):
    algo: str = option("q", Method(ALGORITHMS, setting="algo"), "the update rule, or a way to plan")
    explore: str = option(
        "epsilon", Method(EXPLORATIONS, setting="explore"), "how actions are chosen"
    )
    init: float | str = option(0.0, StartingValues(), "the starting values")

    @property
    def planner(self) -> Planner | None:
        return PLANNERS.get(self.algo)

    @property
    def algorithm(self) -> Rule | Planner:
        return self.planner or self.rule

    @property
    def rule(self) -> Rule:
        """Whatever needs a learner comes here, and so is refused for a planner."""
        if self.planner:
            raise self.needs_a_rule()
        return RULES.get(self.algo) or rule_of(self.algo)

    def needs_a_rule(self) -> InputError:
        return InputError(
            f"{self.algo} plans from the world's table, and this needs a rule that learns. "
            "qtui and qtui trace show its sweeps, and qtui solve gives the exact values"
        )

    @property
    def exploration(self) -> Exploration:
        return EXPLORATIONS.get(self.explore) or exploration_of(self.explore)

    @property
    def own_code(self) -> dict[str, str]:
        """The user's files and functions, by setting. Each that was named is an `OwnCode`."""
        return {name: value for name in FUNCTIONS if names_code(value := getattr(self, name))}

    def named_code(self) -> dict[str, OwnCode]:
        return {name: code for name, code in self.own_code.items() if isinstance(code, OwnCode)}

    def param_takers(self) -> list[FunctionType]:
        """The user's functions that take `--param`."""
        used = ((c, role) for name, c in self.named_code().items() for role in c.serves(name))
        return [code.functions[role] for code, role in used if code.takes_param(role)]

    @property
    def probes_first(self) -> bool:
        """Whether each seed works out its own starting values."""
        return self.init in PROBING_STARTS or names_code(self.init)

    def require_code(self) -> None:
        """Refuse at once a new run that would need code which the user has not named."""
        for name, code in self.own_code.items():
            if not isinstance(code, OwnCode):
                with located(f"--{name}"):
                    require_named(code)

    def why_ignored(self, name: str) -> str | None:
        """Why a setting has no effect beside the others, or None if it has one."""
        if planner := self.planner:
            is_read = name in ("algo", "gamma", *planner.uses)
            return None if is_read else f"{planner.name} does not use it"
        if name == "alpha" and self.alpha_decay:
            return "--alpha-decay makes α 1/n^ω"
        needed = {"probes": ("probed",), "fallback_steps": PROBING_STARTS}.get(name)
        if needed and self.init not in needed:
            return f"it needs --init {' or '.join(needed)}"
        if name in (*self.rule.uses, *self.exploration.uses):
            return None
        if name == "param":
            lack = "it needs a FILE.py whose function takes a parameter"
            return None if self.param_takers() else lack
        for setting, methods in ("algo", ALGORITHMS), ("explore", EXPLORATIONS):
            if users := [key for key, method in methods.items() if name in method.uses]:
                return f"it needs --{setting} {' or '.join(users)}, not {getattr(self, setting)}"
        return None

    def refuse_if_ignored(self, name: str) -> None:
        if reason := self.why_ignored(name):
            raise InputError(f"{options_of(Settings)[name].flag} would be ignored: {reason}")


def learning_options() -> list[str]:
    """All but those that only a planner reads."""
    of_planners = {name for planner in PLANNERS.values() for name in planner.uses}
    of_rules = {name for rule in RULES.values() for name in rule.uses}
    return [name for name in options_of(Settings) if name not in of_planners - of_rules]


def settings_for(world: World, given: Mapping[str, object], *, strict: bool = True) -> Settings:
    """The given settings over the world's defaults.

    A given setting that would have no effect is refused, unless `strict` is off.
    """
    with located(f"{world.name}, [settings]"):
        defaults = parse_options(Settings, world.defaults)
    chosen = parse_options(Settings, given)
    settings = Settings(**defaults | chosen)
    if not settings.planner:
        if isinstance(algo := settings.algo, OwnCode):  # its file brings an exploration and a start
            defaults |= dict.fromkeys(filter(algo.serves, FUNCTIONS), algo)
        merged = parse_options(Settings, settings.rule.defaults) | defaults | chosen
        settings = Settings(**merged)
        if "param" not in merged:
            settings = replace(settings, param=_own_param(settings))
        if settings.init == "probed" and "alpha" not in chosen:
            # Each value already stands for that many samples; an ordinary α would undo them.
            settings = replace(settings, alpha=settings.alpha / settings.probes)
        _require_fit(world, settings)
    for name in chosen if strict else ():
        settings.refuse_if_ignored(name)
    return settings


def _own_param(settings: Settings) -> float:
    """The default that the user's functions give to their parameter, or else the usual one."""
    defaults = [each.__defaults__[-1] for each in settings.param_takers() if each.__defaults__]
    with located("the default of your function's last parameter"):
        values = set(map(options_of(Settings)["param"].parse, defaults))
    if len(values) > 1:
        listed = " and ".join(f"{value:g}" for value in sorted(values))
        raise InputError(f"your functions share one --param, but their defaults are {listed}")
    return values.pop() if values else Settings.param


def _require_fit(world: World, settings: Settings) -> None:
    if settings.init == "world" and world.initial_q is None:
        raise InputError(f"--init world: {world.name} lists no values. Give a number")
    if settings.exploration.weigh is None and settings.rule.averages:
        raise InputError(
            f"--algo {settings.algo} needs each action's probability, which --explore "
            f"{settings.explore} does not give. Choose another exploration"
        )
