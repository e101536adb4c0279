"""Find the steps among a script's calls, by what was passed and returned.

The step is the call whose results are the updates' rewards or next states. Its end flag is the
result that is true only where an episode stops. With no such call, the updates stand for the steps.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import inf, nan
from typing import NamedTuple

from qtui.engine.checking.scripts.runs import LAST, Run, chains
from qtui.engine.checking.scripts.shares import (
    FEW,
    MOST,
    OFTEN,
    SAMPLE,
    commonest,
    grouped,
    sample,
    share,
)
from qtui.engine.checking.scripts.updates import Step, Update
from qtui.engine.checking.scripts.watched import Event, Path, Turn, flat, nodes_in
from qtui.engine.watching import tape

ARGUMENTS, RESULTS = 1, 2  # among a call's details
WIDEST = 4  # separate arguments or results that make up one state, as `row, column` do
Calls = list[Event]  # of one function


class Column(NamedTuple):
    """Some of a function's arguments or results."""

    calls: Calls
    side: int
    part: slice

    def of(self, call: Event) -> Path:
        return flat(_items(call, self.side)[self.part])

    def latest(self, clock: float) -> Event:
        return self.calls[max(bisect(self.calls, clock, key=lambda call: call.clock) - 1, 0)]

    def likeness(self, values: set[Path]) -> float:
        own = set(map(self.of, self.calls[:SAMPLE]))
        return len(own & values) / len(own | values)


def _is_list(calls: Calls) -> bool:
    """Whether they append to a list, in which a script keeps its own record of the steps."""
    return isinstance(calls[0].details[0], int)


def _items(call: Event, side: int) -> Path:
    items = call.details[side]
    items = items[0] if side == ARGUMENTS and _is_list([call]) and len(items) == 1 else items
    return items if type(items) is tuple else (items,)


def _columns(calls: Calls, widest: int = WIDEST, side: int | None = None) -> list[Column]:
    side = side or (ARGUMENTS if _is_list(calls) else RESULTS)
    count = min(commonest(len(_items(call, side)) for call in calls[:FEW]) or 0, 2 * WIDEST)
    parts = [slice(i, i + n) for n in range(1, widest + 1) for i in range(count - n + 1)]
    return [Column(calls, side, part) for part in parts + [slice(None)] * (count > widest > 1)]


def _is_gyms(calls: Calls) -> bool:
    """Whether it returns what `Env.step` does, in Gymnasium or in the old Gym."""
    results = _items(calls[0], RESULTS)
    has_flags = all(type(flag) is bool for flag in results[2:-1])
    has_info = results[-1] in (None, "truncated") if len(results) in (4, 5) else False
    return has_flags and has_info and type(results[1]) in (int, float)


def candidates(run: Run) -> Iterator[list[Step]]:
    """The steps that each function which may be the step took, the likeliest first."""
    functions = list(grouped((call.details[0], call) for call in run.within(tape.CALL)).values())
    functions = [calls for calls in functions if len(calls) > 1]
    states = _states(run, functions)
    if not (states or run.action_axes or run.pick_kinds) and len(run.updates[-1].store.path) > 1:
        run.lay_out(LAST)
        if not (states := _states(run, functions)):
            run.lay_out(())
    terms = (term for update in sample(run.updates) for term in update.rest)
    nodes = [node for term in terms for node in nodes_in(term.node, 2 * FEW)]
    flows = grouped((site, node) for node in nodes for site in tape.trail_of(node)[1:])
    found = []
    for calls in functions:
        through = [n for site in {call.site for call in calls} for n in flows.get(site, ())]
        own = next((each for each in states if each.calls is calls), None)
        if (pay := _pay(calls, through, own)) or own:
            taken = _taken(run, calls, (pay, own))
            merit = _is_gyms(calls), not _is_list(calls), *map(bool, (pay, own, taken))
            found.append(((*merit, calls[0].clock), calls, pay, own, taken))
    for _, calls, pay, own, taken in sorted(found, key=lambda each: each[0], reverse=True):
        yield _steps(run, calls, pay, own or next(iter(states), None), taken)


def _states(run: Run, functions: list[Calls]) -> list[Column]:
    """The columns that hold the table's states, the likeliest first."""
    pairs = sample([(u, v) for u, v in pairwise(run.updates) if u.next_state is not None])
    known = {flat(s) for u in run.updates for s in (u.state, u.next_state) if s is not None}
    is_later, scored = not pairs or chains(run.updates[:SAMPLE]) < MOST, []
    for calls in functions if len(known) > 1 else ():
        for column in [Column(calls, RESULTS, slice(1))] if _is_gyms(calls) else _columns(calls):
            values = set(map(column.of, calls[:SAMPLE]))
            is_flag = bool in map(type, column.of(calls[0]))
            if len(values & known) > max(1, MOST * len(values)) and not is_flag:
                latest = ((column.of(column.latest(u.store.clock)), u, v) for u, v in pairs)
                met = share(s in (flat(u.next_state), flat(v.state)) for s, u, v in latest)
                merit = met > 1 - OFTEN and column.side == RESULTS, _is_gyms(calls)
                # Updates that are made at an episode's end have no call between them.
                in_a_row = share(
                    column.latest(u.store.clock) is column.latest(v.store.clock) for u, v in pairs
                )
                is_varied = len(values) > OFTEN * min(len(known), SAMPLE)
                if merit[0] or ((is_later or in_a_row > MOST) and is_varied):
                    scored.append(((*merit, len(values & known), column.side), column))
    return [column for _, column in sorted(scored, key=lambda each: each[0], reverse=True)]


def _pay(calls: Calls, through: list[tape.Node], states: Column | None) -> Column | None:
    """`through` are the numbers in the targets that came through these calls."""
    if _is_gyms(calls):
        return Column(calls, RESULTS, slice(1, 2))
    if _is_list(calls):  # a list of returns is not one of rewards
        through = [node for node in through if not tape.core(node)[tape.PARTS]]
    of_state = range(WIDEST**2)[states.part] if states else ()
    others = (column for column in _columns(calls, 1) if column.part.start not in of_state)
    numbers = list(filter(_holds_numbers, others))
    if through:
        values: set[Path] = {(node[tape.NUMBER],) for node in through}
        return max(numbers, key=lambda column: column.likeness(values), default=None)
    return numbers[0] if states and len(numbers) == 1 and not _is_list(calls) else None


def _holds_numbers(column: Column) -> bool:
    """Some worlds return None until they have something to pay."""
    kinds = {tuple(map(type, column.of(call))) for call in sample(column.calls)} - {(type(None),)}
    return bool(kinds) and kinds <= {(int,), (float,)}


def _taken(run: Run, calls: Calls, others: tuple[Column | None, ...]) -> Column | None:
    """The arguments that hold the table's actions."""
    actions = {flat(update.action) for update in run.updates}
    given = [c for c in _columns(calls, len(run.action_axes), ARGUMENTS) if c not in others]
    taken = max(given, key=lambda column: column.likeness(actions), default=None)
    return taken if taken and taken.likeness(actions) > MOST else None


def _steps(
    run: Run, calls: Calls, pay: Column | None, states: Column | None, taken: Column | None
) -> list[Step]:
    named = {flat(s): s for u in run.updates for s in (u.state, u.next_state) if s is not None}
    actions = {flat(update.action): update.action for update in run.updates}
    clocks = [*(update.store.clock for update in run.updates), inf]
    kept = grouped((call.turn, call) for call in states.calls) if states else {}
    steps, counts = [], Counter[Turn]()
    for call, later in zip(calls, [*calls[1:], None], strict=True):
        step = Step(call.clock, call.turn, call.site, reward=(pay.of(call)[0] or 0) if pay else nan)
        if not _is_list(calls):
            step.takes_action = bool(taken and run.action_axes)
            step.is_witness = bool(taken or (states and states.calls is calls))
        step.action = actions.get(taken.of(call), taken.of(call)) if taken else None
        step.action = step.action if run.action_axes else ()
        if states and states.side == RESULTS:
            until = min(later.clock if later else inf, clocks[bisect(clocks, call.clock)])
            went = states.of(call if states.calls is calls else states.latest(until - 1))
            step.went = named.get(went, went)
        elif states:  # a list of the states left
            left = [states.of(c) for c in kept.get(call.turn, [])[counts[call.turn] :][:2]]
            step.state, step.went, *_ = *(named.get(each, each) for each in left), None, None
        counts[call.turn] += 1
        steps.append(step)
    _flag_ends(steps, calls, pay)
    return steps


def _flag_ends(steps: list[Step], calls: Calls, pay: Column | None) -> None:
    last = {step.episode: step for step in steps}
    flags = [Column(calls, RESULTS, slice(2, 3))] if _is_gyms(calls) else []
    for column in () if flags or _is_list(calls) else _columns(calls, 1):
        values = list(map(column.of, calls))
        raised = [step for step, value in zip(steps, values, strict=True) if value == (1,)]
        is_rare = len(last) < FEW and len(raised) < MOST * len(steps) and values[0][0] is False
        ends = is_rare or share(last[step.episode] is step for step in raised) > 1 - OFTEN
        if column != pay and set(values) <= {(0,), (1,)} and raised and ends:
            flags.append(column)
    lengths, length = [], Counter[Turn]()
    for step, call in zip(steps, calls, strict=True):
        results = _items(call, RESULTS) if _is_gyms(calls) else (None,) * 4
        ended, step.is_flagged = any(each.of(call) == (1,) for each in flags), bool(flags)
        step.truncated = (results[3] is True and not ended) or results[-1] == "truncated"
        step.terminated = ended and not step.truncated
        lengths.append(length[step.episode] + 1)
        length[step.episode] = 0 if ended else lengths[-1]
    # With a single flag, an episode that is as long as any may only have been cut off.
    longest = max(lengths) if len(_items(calls[0], RESULTS)) < 5 else inf
    for step, so_far in zip(steps, lengths, strict=True):
        if step.terminated and so_far == longest > FEW:
            step.terminated = step.is_flagged = False


def link(steps: list[Step]) -> list[Step]:
    latest: dict[Turn, Step] = {}
    for step in steps:
        before = latest.get(step.episode)
        if before and not (before.terminated or before.truncated):
            before.following, step.state = step, step.state or before.went
        latest[step.episode] = step
    return steps


def find_steps(run: Run) -> None:
    """For a rule that looks one step ahead. An update is its step's if none lies between them."""
    steps = next(candidates(run), [])
    threads = grouped((step.episode[::3], step) for step in steps)
    for update in run.updates:
        own = threads.get(update.store.turn[::3], [])  # of its thread and burst
        index = bisect(own, update.store.clock, key=lambda step: step.clock)
        if index and not own[index - 1].update:
            update.step, own[index - 1].update = own[index - 1], update
    run.steps, run.sees_arrivals = steps, any(step.went is not None for step in steps)
    direct = run.direct
    loops = Counter(update.store.turn[1] for update in run.updates)
    is_prompt = len(direct) > MOST * min((loops[u.store.turn[1]] for u in direct), default=0)
    is_met = share(u.step.went in (u.next_state, u.state) for u in direct if u.ahead) > MOST
    if is_prompt and (is_met or chains(direct) > MOST or not run.sees_arrivals or _lags(run)):
        _keep_learned_steps(run)
    else:
        for update in direct:
            update.step.update, update.step = None, Step()
        if not run.sees_arrivals or any(step.action is None for step in steps):
            run.steps, run.sees_arrivals = _stand_ins(run), False
    link(run.steps)
    _infer_ends(run)


def _lags(run: Run) -> bool:
    pairs = pairwise(run.steps)
    return share(b.update.state == a.went for a, b in pairs if b.update) > MOST


def _keep_learned_steps(run: Run) -> None:
    """Other calls between two updates may only look ahead, or play the opponent."""
    learning = {step.episode for step in run.steps if step.update}
    last = {step.episode: step for step in run.steps if step.episode in learning}
    inner = [step for step in run.steps if last.get(step.episode, step) is not step]
    is_each = share(step.update for step in inner) > 1 - OFTEN
    run.steps = [s for s in run.steps if s.update or (is_each and last.get(s.episode) is s)]


def _stand_ins(run: Run) -> list[Step]:
    """Of several loops, those that walk take the steps, and the others replay them."""
    loops = grouped((update.store.turn[1], update) for update in run.updates)
    walks = {loop for loop, own in loops.items() if chains(own) > MOST} or set(loops)
    choices, steps = run.within(tape.TEST) or run.within(tape.PICK), list[Step]()
    is_backwards = chains(run.updates, -1) > max(MOST, chains(run.updates))
    is_backwards &= run.updates[-1].store.turn not in {e.turn for e in run.within(tape.TEST)}
    is_inner = len({update.store.turn for update in run.updates}) == len(run.updates)
    for turn, own in grouped((u.store.turn if is_backwards else u, u) for u in run.updates).items():
        for update in reversed(own) if own[0].store.turn[1] in walks else ():
            turn, clock = update.store.turn, own[0].store.clock
            if update.spread and is_inner and choices:  # the loop over the traces is no episode
                turn = choices[bisect(choices, clock, key=lambda event: event.clock) - 1].turn
            update.step = Step(clock, turn, update=update)
            steps.append(update.step)
    return steps


def _infer_ends(run: Run) -> None:
    """A state in which no action is ever taken is terminal, whatever the loop around it does."""
    is_one_loop = len({step.episode for step in run.steps}) <= run.watched.gaps + 1
    is_walk, start = chains(run.direct) > MOST, run.updates[0].state
    for step in (step for step in run.steps if not step.is_flagged):
        update: Update | None = step.update
        went = step.went or (update and update.next_state)
        ends = (bool(went) and went not in run.tried) or bool(update and not update.discount)
        later = step.following and step.following.update
        if later and is_one_loop and is_walk and (ends or later.state == start != went):
            step.following = later.step.state = None
        step.terminated = ends and not step.following
