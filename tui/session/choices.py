"""The choices for a new run, as a form holds them: which apply, and what each may become."""

from contextlib import suppress

from qtui.engine.errors import InputError
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.settings import ALGORITHMS, Settings, settings_for
from qtui.engine.options import Option, options_of
from qtui.engine.runs.run import timeline_of
from qtui.engine.runs.timeline import Timeline
from qtui.engine.trust import part_of
from qtui.engine.worlds.layout import CLIFF, GOAL, HOLE
from qtui.engine.worlds.load import BUILT_IN, load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World
from qtui.tui.session.run_options import methods_in, overrides
from qtui.tui.session.typed import Options

# What left and right step through.
_SHARES = (0, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1)
_SIZES = (*_SHARES, *(digit * 10**power for power in range(8) for digit in (2, 5, 10)))
_LADDER = sorted({sign * size for sign in (1, -1) for size in _SIZES})
_REWARDS = {"goal_reward": GOAL, "hole_reward": HOLE, "cliff_reward": CLIFF}
_OPTIONS = {**options_of(WorldOptions), **options_of(Settings)}
_LABELS = {
    "algo": "Rule",
    "explore": "Exploration",
    "init": "Starting values",
    "alpha": "Step size α",
    "alpha_decay": "Decay of α",
    "gamma": "Discount γ",
    "epsilon": "Random share ε",
    "epsilon_decay": "Decay of ε",
    "epsilon_floor": "Lowest ε",
    "tau": "Temperature τ",
    "tau_end": "Last τ",
    "sigma": "Noise σ",
    "ucb_c": "Bonus weight c",
    "n_step": "Rewards n",
    "lambda_": "Trace decay λ",
    "kappa": "Bonus weight κ",
    "theta": "Threshold θ",
    "max_steps": "Step limit",
}
_WORDS = {
    "algo": {name: rule.label for name, rule in ALGORITHMS.items()},
    "explore": {name: exploration.label for name, exploration in EXPLORATIONS.items()},
    "max_steps": {"0": "none"},
    "alpha_decay": {"0": "none"},
}


class Choices:
    def __init__(self, world: World, settings: Settings) -> None:
        self.world, self._given = world, overrides(world, settings)
        self._worlds = {world.name: world}
        self._seen: dict[str, Options] = {}  # by how they are written, for those not built in

    @property
    def settings(self) -> Settings:
        return settings_for(self.world, self._given, strict=False)

    def timeline(self) -> Timeline:
        return timeline_of(self.world, self.settings)

    @property
    def fields(self) -> list[str]:
        """The names of the choices that apply: the world's first."""
        names, settings = ["world"], self.settings
        if grid := self.world.definition and self.world.definition.grid:
            names += ["step_reward"] if grid.unreliable else ["slip", "step_reward"]
            names += [name for name, symbol in _REWARDS.items() if grid.count(symbol)]
        return names + [name for name in options_of(Settings) if not settings.why_ignored(name)]

    def label(self, name: str) -> str:
        words = _LABELS.get(name) or name.replace("_", " ").capitalize()
        return words.replace("reward", "cost") if self.world.costs else words

    def in_words(self, name: str, text: str) -> str:
        """A value as the form shows it: Q-learning, not q."""
        return _WORDS.get(name, {}).get(text, text)

    def as_typed(self, name: str) -> str:
        return f"{_OPTIONS[name].flag} {self.text(name)}" if name in _OPTIONS else self.text(name)

    def meaning(self, name: str) -> str:
        if name == "world":
            return self.world.summary
        is_cost = self.world.costs and name.endswith("reward")
        return _OPTIONS[name].help.replace("reward for", "cost of" if is_cost else "reward for")

    def value(self, name: str) -> object:
        if name in options_of(Settings):
            return getattr(self.settings, name)
        if name == "world" or not self.world.definition:
            return self.world.name
        grid = self.world.definition.grid
        return grid and grid.goal_pays if name == "goal_reward" else getattr(grid, name)

    def text(self, name: str) -> str:
        return _written(self.value(name))

    def names(self, name: str) -> list[str]:
        """What may be chosen from a list. Nothing, for a number."""
        if name == "world":
            return list(dict.fromkeys([*BUILT_IN, *self._worlds]))
        listed = list(getattr(_OPTIONS[name].kind, "names", ()))
        if name == "init":
            own = [] if self.world.initial_q is None else ["world"]
            listed = ["boundaries", "probed", "0", *["200"] * self.world.costs, *own]
        if listed and self.text(name) not in listed:
            self._seen.setdefault(name, {})[self.text(name)] = self.value(name)
        return list(dict.fromkeys([*listed, *self._seen.get(name, ())]))

    def turn(self, name: str, by: int) -> None:
        """To the next name, or the next round number."""
        value = self.value(name)
        if names := self.names(name):
            self.choose(name, names[(names.index(self.text(name)) + by) % len(names)])
        elif name == "seed":
            self.set(name, max(0, self.settings.seed + by))
        else:
            number = value if isinstance(value, int | float) else 0
            onward = (rung for rung in _LADDER[::by] if (rung - number) * by > 0)
            self.set(name, next((rung for rung in onward if _takes(_OPTIONS[name], rung)), number))

    def choose(self, name: str, text: str) -> None:
        """From the list. A file that a saved run names stays unread until it is typed."""
        self.set(name, self._seen.get(name, {}).get(text, text))

    def set(self, name: str, value: object) -> None:
        """Nothing changes unless all of it holds together."""
        world, given = self.world, self._given
        if name == "world":
            world = self._worlds.get(str(value)) or load_world(part_of(value, str(value)))
            given = methods_in(given)
            given.pop("init", None)  # each world has its own start and numbers
        elif name not in options_of(Settings) and world.definition:
            world = load_world(world, **{name: value})
        else:
            given = given | {name: value}
        try:
            settings_for(world, given, strict=False)
        except InputError:
            if name not in ("algo", "explore"):
                raise
            given.pop("explore" if name == "algo" else "algo", None)  # they do not go together
            settings_for(world, given, strict=False)
        self.world, self._given, self._worlds[world.name] = world, given, world


def _written(value: object) -> str:
    if isinstance(value, tuple):
        return " or ".join(map(_written, value))
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)


def _takes(option: Option, number: float) -> bool:
    with suppress(InputError):
        return option.parse(number) is not None
    return False
