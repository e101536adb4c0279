"""Making a run from its options, and finding the options that would make a run again."""

from collections.abc import Sequence
from dataclasses import asdict

from qtui.engine.errors import InputError
from qtui.engine.learning.rules import q_learning
from qtui.engine.learning.settings import Settings, settings_for
from qtui.engine.options import options_of
from qtui.engine.outputs import is_saved_run
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import timeline_of
from qtui.engine.runs.timeline import Timeline
from qtui.engine.worlds.load import load_world
from qtui.engine.worlds.options import WorldOptions
from qtui.engine.worlds.world import World
from qtui.tui.numbers import number
from qtui.tui.session.typed import Options, from_home, split, typed_options


def run_named(name: str, options: Options) -> Timeline:
    """A saved run, or else a new one in the world of this name."""
    if is_saved_run(name):
        from qtui.engine.runs.saved import load_runs

        return load_runs([name], options)[0]
    of_world = {key: options.pop(key) for key in list(options) if key in options_of(WorldOptions)}
    world = load_world(name, **of_world)
    return timeline_of(world, settings_for(world, options))


def opened(text: str) -> Timeline:
    """The run that `qtui` followed by these words would open."""
    name, *words = map(from_home, split(text) or ["maze"])
    return run_named(name, typed_options(words))


def overrides(world: World, settings: Settings) -> Options:
    """The fewest options that give these settings in this world."""
    found: Options = {}
    values = asdict(settings)
    # These five change the defaults of others, and of each other, so they come first and again.
    for name in ("explore", "algo", "init", "probes", "alpha_decay", *values):
        default = getattr(settings_for(world, found, strict=False), name)
        if values[name] != default and not settings.why_ignored(name):
            found[name] = values[name]
    return found


def varied(run: Timeline, changes: Options) -> Timeline:
    """A fresh run in the same world. Its old settings carry over where they still apply."""
    kept = overrides(run.world, run.settings)
    merged = settings_for(run.world, kept | changes, strict=False)
    return timeline_of(run.world, settings_for(run.world, still_used(kept, merged) | changes))


def brought_beside(first: Timeline, second: Timeline) -> Job[Timeline]:
    """The second, at the step of the first."""
    if first.plans != second.plans:
        raise InputError("side by side needs two rules that learn, or two ways to plan")
    yield from second.seek(max(0, first.position))
    return second


def rival_of(first: Timeline, text: str) -> Job[Timeline]:
    """The run that `:versus` followed by these words would put beside it."""
    return brought_beside(first, varied(first, typed_options(split(text))))


def still_used(options: Options, settings: Settings) -> Options:
    return {name: value for name, value in options.items() if not settings.why_ignored(name)}


def methods_in(options: Options) -> Options:
    """The choices of method, without the numbers that go with them."""
    return {name: value for name, value in options.items() if name in ("algo", "explore", "init")}


def natural_rival(run: Timeline) -> str:
    """The comparison that this run invites: plain against boundaries, Q-learning against SARSA."""
    world, settings = run.world, run.settings
    if settings.planner:
        return "sweep=two-arrays" if settings.sweep == "in-place" else "sweep=in-place"
    if settings.probes_first:
        return f"init={200 if world.costs else 0}"
    if settings.rule is q_learning.RULE:
        return "algo=double-q" if world.outcomes["noise"].any() else "algo=sarsa"
    return "algo=q"


def side_names(sides: Sequence[Settings]) -> list[str]:
    """What sets each side apart from the other."""

    def word(settings: Settings, name: str) -> str:
        value = getattr(settings, name)
        labels = {"algo": settings.algorithm.label, "explore": settings.exploration.label}
        text = number(value, 6) if isinstance(value, float) else str(value)
        label = "from" if name == "init" else options_of(Settings)[name].label
        return labels.get(name) or f"{label} {text}"

    differing = [n for n in options_of(Settings) if len({getattr(side, n) for side in sides}) > 1]
    return [
        ", ".join(word(side, name) for name in differing or ["algo"] if not side.why_ignored(name))
        for side in sides
    ]
