"""How a world is learned: every setting, its range and its meaning, declared once."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from qtui.engine.errors import InputError, located
from qtui.engine.learning.exploration import EXPLORATIONS, Exploration
from qtui.engine.learning.own.code import FUNCTIONS, Method, OwnCode
from qtui.engine.learning.own.exploration import exploration_of
from qtui.engine.learning.own.program import Program
from qtui.engine.learning.own.rule import rule_of
from qtui.engine.learning.rules import RULES
from qtui.engine.learning.rules.rule import Rule
from qtui.engine.learning.starts import PROBING_STARTS, StartingValues
from qtui.engine.options import Count, Name, Number, option, options_of, parse_options
from qtui.engine.planning.planners import PLANNERS, Planner
from qtui.engine.trust import require_named
from qtui.engine.worlds.world import World


@dataclass(frozen=True)
class PolicyRules:
    """Text for `parse_policy`, which needs the world to read it."""

    placeholder: str = "RULES"

    def parse(self, text: str) -> str:
        return text


SHARE, POSITIVE = Number(0, 1), Number(1e-100, 1e100)
ALGORITHMS: Mapping[str, Rule | Planner] = ChainMap[str, Any](PLANNERS, RULES)


@dataclass(frozen=True)
class Settings:
    algo: str = option("q", Method(ALGORITHMS, setting="algo"), "the update rule, or a way to plan")
    explore: str = option(
        "epsilon", Method(EXPLORATIONS, setting="explore"), "how actions are chosen"
    )
    init: float | str = option(0.0, StartingValues(), "the starting values")
    alpha: float = option(0.1, Number(0, 1, above_low=True), "α, the step size", "α")
    alpha_decay: float = option(0.0, SHARE, "ω: make α 1/n^ω for a value's nth update", "ω")
    gamma: float = option(1.0, SHARE, "γ, the discount", "γ")
    epsilon: float = option(0.1, SHARE, "ε, the chance of a random action", "ε")
    epsilon_decay: float = option(0.99, SHARE, "the factor on ε after each episode")
    epsilon_floor: float = option(0.01, SHARE, "the least that ε decays to")
    tau: float = option(1.0, POSITIVE, "τ, the Boltzmann temperature", "τ")
    tau_end: float = option(0.1, POSITIVE, "the temperature that annealing ends at")
    anneal_steps: int = option(100_000, Count(1), "the learning steps that annealing takes")
    sigma: float = option(1.0, Number(0, 1e100), "σ, the noise added to each value", "σ")
    ucb_c: float = option(2.0, Number(0, 1e100), "c, the weight of UCB's bonus", "c")
    n_step: int = option(4, Count(1, 1000), "n, the rewards in an n-step target", "n")
    lambda_: float = option(0.9, SHARE, "λ, how slowly eligibility traces fade", "λ")
    traces: str = option(
        "replacing", Name(("replacing", "accumulating")), "what a second visit does to a trace"
    )
    visits: str = option("first", Name(("first", "every")), "the visits that Monte Carlo counts")
    planning_steps: int = option(5, Count(0, 10_000), "planned updates after each real step")
    kappa: float = option(0.001, Number(0, 1e100), "κ, the weight of Dyna-Q+'s bonus", "κ")
    theta: float = option(0.0001, Number(0, 1e100), "θ, the least change that counts", "θ")
    sweep: str = option(
        "two-arrays", Name(("two-arrays", "in-place")), "whether a sweep reads its own new values"
    )
    policy: str = option("random", PolicyRules(), "the policy to evaluate first: 'A=left; random'")
    ties: str = option("keep", Name(("keep", "first")), "the action that an improved tie takes")
    param: float = option(1.0, Number(), "a number for your own rule, exploration or start")
    probes: int = option(8, Count(1, 10_000), "probes of each state and action")
    fallback_steps: int = option(200, Count(1, 10**9), "L, the steps that a fallback stands for")
    max_steps: int = option(0, Count(0), "steps before an episode is cut off; 0 for no limit")
    seed: int = option(0, Count(0), "the seed of the run's random numbers")

    @property
    def planner(self) -> Planner | None:
        return PLANNERS.get(self.algo)

    @property
    def algorithm(self) -> Rule | Planner:
        return self.planner or self.rule

    @property
    def rule(self) -> Rule:
        """Whatever needs a learner comes here, and so is refused for a planner in these words."""
        if self.planner:
            raise InputError(
                f"{self.algo} plans from the world's table, and this needs a rule that learns. "
                "qtui and qtui trace show its sweeps, and qtui solve gives the exact values"
            )
        return rule_of(self.algo) if isinstance(self.algo, OwnCode) else RULES[self.algo]

    @property
    def exploration(self) -> Exploration:
        name = self.explore
        return exploration_of(name) if isinstance(name, OwnCode) else EXPLORATIONS[name]

    @property
    def own_code(self) -> dict[str, OwnCode]:
        """The user's files and functions, by the setting that each is."""
        values = {name: getattr(self, name) for name in FUNCTIONS}
        return {name: value for name, value in values.items() if isinstance(value, OwnCode)}

    def program(self, setting: str) -> Program | None:
        """The user's code for a setting, if it has any and the user has named it."""
        return getattr(getattr(self, setting), "program", None)

    @property
    def probes_first(self) -> bool:
        """Whether each seed works out its own starting values."""
        return self.init in PROBING_STARTS or isinstance(self.init, OwnCode)

    def require_code(self) -> None:
        """Refuse at once a new run that would need code which the user has not named."""
        for name, code in self.own_code.items():
            if not code.program:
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
            is_taken = any(code.param_defaults(key) for key, code in self.own_code.items())
            return None if is_taken else "it needs a FILE.py whose function takes a parameter"
        for flag, chosen, methods in (
            ("--algo", self.algo, ALGORITHMS),
            ("--explore", self.explore, EXPLORATIONS),
        ):
            users = [key for key, method in methods.items() if name in method.uses]
            if users:
                return f"it needs {flag} {' or '.join(users)}, not {chosen}"
        return None

    def refuse_if_ignored(self, name: str) -> None:
        if reason := self.why_ignored(name):
            raise InputError(f"{options_of(Settings)[name].flag} would be ignored: {reason}")


def settings_for(world: World, given: Mapping[str, object], *, strict: bool = True) -> Settings:
    """The given settings over the world's defaults.

    A given setting that would have no effect is refused, unless `strict` is off.
    """
    with located(f"{world.name}, [settings]"):
        defaults = parse_options(Settings, world.defaults)
    chosen = parse_options(Settings, given)
    algo = (defaults | chosen).get("algo", Settings.algo)
    if algo in PLANNERS:
        return _checked(Settings(**defaults | chosen), chosen if strict else ())
    rule = Settings(algo=algo).rule
    merged: dict[str, Any] = {**parse_options(Settings, rule.defaults), **defaults, **chosen}
    if isinstance(algo, OwnCode):  # a rule's file brings its exploration and its start
        merged |= {name: algo for name in FUNCTIONS if algo.serves(name) and name not in chosen}
    settings = Settings(**merged)
    if "param" not in merged:
        settings = _with_own_param(settings)

    if settings.init == "probed" and "alpha" not in chosen:
        # Each value already stands for that many samples; an ordinary α would undo them.
        settings = replace(settings, alpha=settings.alpha / settings.probes)
    if settings.init == "world" and world.initial_q is None:
        raise InputError(f"--init world: {world.name} lists no values. Give a number")
    if settings.exploration.weigh is None and rule.averages:
        raise InputError(
            f"--algo {rule.name} needs each action's probability, which --explore "
            f"{settings.explore} does not give. Choose another exploration"
        )
    return _checked(settings, chosen if strict else ())


def _with_own_param(settings: Settings) -> Settings:
    """The default that the user's functions give to their parameter, if they give one."""
    own = settings.own_code.items()
    defaults = [each for name, code in own for each in code.param_defaults(name) if each]
    values = {options_of(Settings)["param"].parse(each[-1]) for each in defaults}
    if len(values) > 1:
        listed = " and ".join(f"{value:g}" for value in sorted(values))
        raise InputError(f"your functions share one --param, but their defaults are {listed}")
    return replace(settings, param=values.pop()) if values else settings


def _checked(settings: Settings, given: Iterable[str]) -> Settings:
    for name in given:
        settings.refuse_if_ignored(name)
    return settings
