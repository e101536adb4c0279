"""The phases before learning: probes, boundaries and initial values."""

from qtui.engine.learning.settings import Settings
from qtui.engine.speedup import events
from qtui.engine.speedup.prelude import Prelude
from qtui.engine.speedup.probes import STRANDED
from qtui.tui import palette
from qtui.tui.explain.move import moved
from qtui.tui.explain.stage import Stage, Words, aside, reason, working
from qtui.tui.numbers import counted, number, operand
from qtui.tui.text import Span, line


def explain_prelude(
    event: events.PreludeEvent | None, prelude: Prelude, words: Words, settings: Settings
) -> list[Stage]:
    match event:
        case events.Probe():
            return _probe(event, prelude, words, settings)
        case events.BoundaryFound():
            return [_boundary(event, words)]
        case events.ValuesSet():
            return [_values(event, words, settings.gamma)]
        case events.FallbackSet():
            return [_fallback(event, words, settings.gamma)]
        case events.ModelSolved():
            return [_model(event, words)]
        case events.MarginSet() if not (event.pairs and event.margin):
            why = reason("a wasted step costs nothing" if event.pairs else "every action is greedy")
            return [Stage("margin", [working("keep the model's values as they are"), why])]
        case events.MarginSet():
            worse = f"make the {event.pairs:,} non-greedy actions worse by {number(event.margin)}"
            why = reason("so that the first noisy updates do not undo the model's policy")
            return [Stage("margin", [working(worse), why])]
        case events.ValuesReturned():
            ends = sorted(words.world.convert(end) for end in (event.lowest, event.highest))
            span = Span(" to ".join(dict.fromkeys(map(number, ends))), palette.UPDATED)
            return [Stage("values", [working(f"{settings.init} returns the values: ", span)])]
    times = prelude.probes.picks.shape[1]
    each = f"try each action in each state {'once' if times == 1 else f'{times} times'}"
    if not prelude.has_boundaries:
        each = f"try each action that {settings.init} asks for"
    total = reason(f"that takes {counted(prelude.probes.count, 'probe')}, and no learning step")
    return [Stage("probe", [working(f"{each}, and note where it leads"), total])]


def explain_start(prelude: Prelude | None, words: Words, settings: Settings) -> list[Stage]:
    """Where things stand before the first learning step."""
    stages = [Stage("world", [working(words.world.summary)])] if words.world.summary else []
    if prelude is None:
        init = settings.init
        start = {"world": "the world's own values"}.get(str(init), f"the values in {init}")
        text = f"Q starts from {start if isinstance(init, str) else number(init)}"
        return [*stages, Stage("start", [working(text)])]
    probes = counted(prelude.probes.count, "probe")
    remarks = [working(f"{probes} built a model of the world, and Q starts from its solution")]
    if settings.init == "boundaries":
        remarks = [
            working(f"{probes} tried each action once; that is the naive model"),
            working("a boundary number counts the moves to the goal in that model"),
            working("Q starts from those numbers, so greedy moves head for the goal"),
        ]
    if not prelude.has_boundaries:
        remarks = [working(f"Q starts from the values of {settings.init}, after {probes}")]
    if prelude.trouble:
        trouble = Span(f"{prelude.trouble}, so learning starts from the fallback", palette.ALERT)
        remarks[2:] = [working(trouble)]
    return [*stages, Stage("start", remarks)]


def _probe(probe: events.Probe, prelude: Prelude, words: Words, settings: Settings) -> list[Stage]:
    state, action = words.state(probe.state, palette.UPDATED), words.action(probe.action)
    placed = "put the agent at random in " if prelude.has_boundaries else "put the agent in "
    arrival = "go on from " if probe.continued else placed
    once = settings.init == "boundaries"
    target = words.state(probe.next_state, palette.BOOTSTRAP)
    sample = "one more sample" if prelude.has_boundaries else f"{settings.init} gets the result"
    record = [working("Next(", state, f", {action}) = ", target) if once else working(sample)]
    if probe.slip and once:
        record.append(reason("a slip: the naive model will take it for this action's sure result"))
    return [
        Stage("probe", [working(arrival, state, " and try ", Span(action, palette.STRONG))]),
        Stage("observe", [working(moved(probe, words))]),
        Stage("record", record),
    ]


def _boundary(found: events.BoundaryFound, words: Words) -> Stage:
    names = [words.world.state_name(int(state)) for state in found.states[:8]]
    more = len(found.states) - len(names)
    members = Span(" ".join(names) + f" and {more:,} more" * bool(more), palette.UPDATED)
    if found.number == STRANDED:
        lost = f"no chain of probes leads to a goal from {counted(len(found.states), 'state')}"
        why = reason("the paper puts them in one last boundary, and they keep the fallback")
        return Stage("stranded", [working(lost), working(Span(members.text, palette.ALERT)), why])
    if found.example is None and not len(found.states):
        return Stage("boundary", [working("0 is the episode's end, one action past the goal")])
    if found.example is None:
        return Stage("boundary", [working("0 is the goal: ", members)])
    k, probe = found.number, found.example
    rule = working(f"{k} is each unnumbered state with some Next(s,a) in boundary {k - 1}:")
    pair = f"{words.world.state_name(probe.state)}, {words.action(probe.action)}"
    example = reason(f"such as Next({pair}) = ", words.state(probe.next_state, palette.BOOTSTRAP))
    return Stage("boundary", [rule, working(members), example])


def _values(event: events.ValuesSet, words: Words, gamma: float) -> Stage:
    k, probe, convert = event.boundary, event.example, words.world.convert
    moves = f"{counted(event.pairs, 'action')} led from boundary {k} to {k - 1}; each starts at"
    reward, best = Span(words.r, palette.REWARD), Span("best value at Next(s,a)", palette.BOOTSTRAP)
    value, next_value = convert(event.value), convert(event.next_value)
    is_exact = all(round(x, 2) == x for x in (convert(probe.reward), gamma, next_value, value))
    paid = Span(words.value(probe.reward), palette.REWARD)
    ahead = line(f" + {gamma:g} × ", Span(operand(next_value), palette.BOOTSTRAP))
    result = line(" = " if is_exact else " ≈ ", Span(number(value), palette.UPDATED))
    example = working(f"{words.pair(probe.state, probe.action)}: ", paid, ahead, result)
    formula = working(Span("Q(s,a)", palette.UPDATED), " = ", reward, " + γ × ", best)
    return Stage("values", [working(moves), formula, example])


def _model(event: events.ModelSolved, words: Words) -> Stage:
    value = words.value(event.start_value)
    remarks = [
        working(f"solve the sampled model exactly: it values the start at {value}"),
        reason("its probabilities are the probes' frequencies, its rewards their means"),
    ]
    if event.pooled:
        remarks.append(reason("noisy means are drawn together, so that no lucky one lures it"))
    if event.capped:
        remarks.append(reason("a cycle in it would gain for ever, so only an end may gain"))
    if event.trapped:
        trapped, fallback = counted(event.trapped, "state"), words.value(event.fallback)
        remarks.append(working(f"{trapped} with no probed way to an end: the fallback, {fallback}"))
    return Stage("model", [*remarks, aside("Choi's method keeps no such model")])


def _fallback(event: events.FallbackSet, words: Words, gamma: float) -> Stage:
    value = Span(words.value(event.value), palette.UPDATED)
    median = words.payoff(event.median_reward).text
    why = f"the {words.return_} of {event.steps:,} steps at the median {median}, with γ {gamma:g}"
    if event.median_reward > 0:
        why = f"since the median probed {median} is a gain"
    others = f"the other {counted(event.pairs, 'action')} led no nearer; each starts at "
    return Stage("fallback", [working(others, value), reason(why)])
