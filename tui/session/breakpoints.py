"""The conditions that the `b` key writes, in the language that users can type themselves."""

import re
from keyword import iskeyword

from qtui.engine.runs.conditions import NAMES, PLANNING_NAMES, names_for
from qtui.engine.worlds.world import World


def condition_words(world: World, plans: bool) -> list[str]:
    """What completion offers in a condition."""
    return [*names_for(plans), *world.action_names, *world.state_names[:200]]


def cell_condition(world: World, state: int) -> str:
    """Stop when the agent acts in a state, or enters it if it is an end."""
    name = "state" if world.available[state].any() else "next_state"
    return f"{name} == {_spelled(world.state_name(state), world)}"


def entry_condition(world: World, state: int, action: int) -> str:
    """Stop when a value is updated."""
    where = f"updated_state == {_spelled(world.state_name(state), world)}"
    return f"{where} and updated_action == {_spelled(world.action_names[action], world)}"


def _spelled(name: str, world: World) -> str:
    """Bare where that reads back as the same thing, else in quotes."""
    plain = (
        name.isidentifier()
        and name.isascii()
        and not iskeyword(name)
        and name.lower() not in (*NAMES, *PLANNING_NAMES, "cost")
    )
    is_cell = world.layout and re.fullmatch(r"\([0-9]+,[0-9]+\)", name)
    return name if plain or is_cell or re.fullmatch(r"0|[1-9][0-9]*", name) else repr(name)
