"""What the Update pane says before the first step, and of a state that the probes misled."""

from qtui.engine.worlds.world import SLIPS
from qtui.tui import palette
from qtui.tui.explain.prelude import explain_start
from qtui.tui.explain.stage import Stage, aside, reason, working
from qtui.tui.numbers import number
from qtui.tui.session.view import RunView
from qtui.tui.text import Span


def welcome(view: RunView) -> list[Stage]:
    """It is for someone who does not yet know what Q is."""
    world, snapshot = view.world, view.snapshot
    paid, best = ("cost", "lowest") if world.costs else ("reward", "highest")
    aim, grid = f"wants the {best} total {paid}.", world.definition and world.definition.grid
    if grid and world.goals.any() and len(grid.step_rewards) == 1:
        (each,), pays = grid.step_rewards, "costs" if world.costs else "pays"
        soon = f"wants to reach the goal soon. Each move {pays} {number(each)}."
        aim = soon if world.convert(each) < 0 else aim
    move = "move" if world.layout else "action"
    meaning = [working(f"is the total {paid} that it expects, if it takes a certain {move}.")]
    if world.layout:
        meaning.append(reason("A tile shows its best Q, and its best (greedy) moves as arrows."))
    stages = [Stage("world", [aside(world.summary)])]
    stages += Stage("aim", [working(f"The agent (yellow) {aim}")]), Stage("Q", meaning)
    if snapshot.settings.init == "boundaries" and snapshot.prelude and not snapshot.prelude.trouble:
        guess = working("Every Q is only a first guess, from a rough map made before learning.")
        stages.append(Stage("start", [guess]))
    else:
        stages += explain_start(snapshot.prelude, view.words, snapshot.settings)[-1:]
    if view.options.interactive:
        step = Span("space", palette.KEY), " for one step: the agent moves, and corrects one Q."
        lessons = Span("l", palette.KEY), " for the lessons, if Q-learning is new to you."
        stages.append(Stage("press", [working(*step), working(*lessons)]))
    return stages


def misled(view: RunView, state: int) -> list[Stage]:
    """Nothing, unless one of the state's probes slipped, or it began with a wrong greedy move."""
    snapshot, words, solution = view.snapshot, view.words, view.exact.solution
    prelude = snapshot.prelude
    if not prelude or snapshot.settings.init != "boundaries" or not view.world.acting[state]:
        return []
    probed = ((action, snapshot.probed(state, action)) for action in view.world.offered(state))
    slips = ", ".join(
        f"{words.action(action)} slipped {SLIPS[outcome['slip']]}"
        for action, outcome in probed
        if outcome is not None and outcome["slip"]
    )
    why = f"Its one try of {slips}, and the model took that for the sure result."
    first = prelude.q[state] == prelude.q[state].max()
    can_tell = not snapshot.before and view.world is prelude.probes.world and not first.all()
    optimal = solution.optimal[state] if solution and can_tell else first
    if optimal[first].all():
        return [Stage("probes", [working(words.state(state), f": {why}")])] * bool(slips)
    wrong, right = (words.actions(a.nonzero()[0].tolist()) for a in (first & ~optimal, optimal))
    blame = Span("The naive model misled this tile: ", palette.ALERT)
    said = f" began with {wrong} as a best move, but the best is {right}."
    why = why if slips else "The model only counts the moves to the goal, from one try of each."
    return [Stage("misled", [working(blame, words.state(state), said), working(why)])]
