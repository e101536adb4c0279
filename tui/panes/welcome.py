"""What the Update pane says before the first step, and of a state that the probes misled."""

from qtui.engine.worlds.world import SLIPS
from qtui.tui import palette
from qtui.tui.explain.prelude import explain_start
from qtui.tui.explain.stage import Stage, aside, evidence, reason, working
from qtui.tui.numbers import number
from qtui.tui.session.view import RunView
from qtui.tui.text import Span


def welcome(view: RunView) -> list[Stage]:
    """It is for someone who does not yet know what Q is."""
    world, snapshot = view.world, view.snapshot
    paid, best = ("cost", "lowest") if world.costs else ("reward", "highest")
    aim, facts = f"wants the {best} total {paid}", []
    grid = world.definition and world.definition.grid
    if grid and len(grid.step_rewards) == 1 and world.convert(each := grid.step_rewards[0]) < 0:
        aim = "wants to reach the goal" if world.goals.any() else aim
        facts.append(f"{'cost' if world.costs else 'give'} {number(each)}")
    facts += ["can slip"] * bool(world.outcomes[snapshot.state]["slip"].any())
    moves = f" Moves {', and '.join(facts)}." * bool(facts)
    start = "a move" if world.layout else "an action"
    meaning = [working(f"is the total {paid} that it expects, from {start} to the end.")]
    if world.layout:
        meaning.append(evidence("A tile shows its best Q. An arrow is that move: the greedy one."))
    stages = [Stage("world", [aside(world.summary)])]
    stages += Stage("aim", [working(f"The yellow agent {aim}.{moves}")]), Stage("Q", meaning)
    if snapshot.settings.init == "boundaries" and snapshot.prelude and not snapshot.prelude.trouble:
        poor = view.words.value(snapshot.prelude.fallback(snapshot.settings)[2])
        guess = f"Each Q and arrow is a first guess. {poor} marks a move that looked bad."
        stages.append(Stage("start", [working(guess)]))
    else:
        stages += explain_start(snapshot.prelude, view.words, snapshot.settings)[-1:]
    if view.options.interactive:
        step = Span("space", palette.KEY), " for one step: the agent moves, and corrects one Q."
        lessons = Span("l", palette.KEY), " for the lessons, if Q-learning is new to you."
        pick = Span("an arrow key", palette.KEY), " to pick a state, and see its true Q."
        stages.append(Stage("press", [working(*step), working(*lessons), reason(*pick)]))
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
