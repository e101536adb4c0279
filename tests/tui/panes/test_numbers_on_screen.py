"""Each number is read back from the drawn cells, and must be the one in the run's own table."""

import random
import re
from decimal import Decimal
from itertools import pairwise, product

import numpy as np
import pytest
from pictures import Seen, session_at
from rich.style import Style

from qtui.engine.runs.jobs import finish
from qtui.engine.worlds.load import BUILT_IN, load_world
from qtui.tui import palette
from qtui.tui.drawing.paints import TRUE_COLOUR
from qtui.tui.panes.q_table import QTablePane

pytestmark = pytest.mark.usefixtures("interpreted")

GRIDS = [name for name in BUILT_IN if load_world(name).layout] + ["Taxi"]
RULES = "q", "sarsa", "q-lambda", "dyna-q", "n-step-sarsa"
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 10))]
NUMBER = re.compile(r"≈0|−?(?:\d+\.?\d*|\.\d+)(?:e−?\d+|k)?")
ARROWS = dict(zip("▲▶▼◀", ("up", "right", "down", "left"), strict=True))
ARROWS |= dict(zip("↗↘↙↖", ("up-right", "down-right", "down-left", "up-left"), strict=True))


def assert_reads_as(text, value):
    """It is the value, rounded at its last digit; and only 0 reads as 0."""
    if text == "≈0":
        assert 0 < abs(value) < 0.5
        return
    shown = Decimal(text.replace("−", "-").replace("k", "e3"))
    assert abs(float(shown) - value) <= 0.50001 * 10.0 ** shown.as_tuple().exponent, (text, value)
    assert (shown == 0) == (value == 0), (text, value)


def check_tile(rows, layer, run, state, is_dense):
    """Returns how many numbers it read."""
    world, q, visits = run.world, run.snapshot().q[state], run.snapshot().visits[state].sum()
    offered, is_touched = world.offered(state), q[world.offered(state)].any()
    greedy = {world.action_names[a] for a in offered if q[a] == q.max()}
    drawn = {ARROWS[each] for each in "".join(rows) if each in ARROWS}
    assert drawn <= greedy
    assert not re.search(r"[◀━─]−|[━─][\d.]", "\n".join(rows)), "a line would change the sign"
    found = [NUMBER.findall(row) for row in rows]
    middle = found[(len(rows) - 1) // 2 if len(rows) > 2 and len(rows[0]) > 6 else len(rows) > 1]
    if layer == "actions":
        if not is_touched or len(offered) != 4:
            return 0
        top, bottom = (max(found[y], key=lambda text: text[0] != "+") for y in (0, -1))
        for name, text in zip(("left", "right", "up", "down"), [*middle, top, bottom], strict=True):
            assert_reads_as(text, world.convert(q[world.find_action(name)]))
        return 4
    if layer == "boundaries":
        number = int(run.prelude.boundaries[state])
        assert NUMBER.findall(" ".join(rows)) == ([str(number)] if number >= 0 else [])
        return number >= 0
    if layer == "overview" and len(rows) > 2 and len(rows[0]) > 6:
        assert drawn == (greedy & {*ARROWS.values()} if len(greedy) < len(offered) else set())
        assert not run.prelude or found[0] in ([], [str(run.prelude.boundaries[state])])
    has_room = layer != "overview" or (len(rows) > 1 and len(rows[0]) > 3 and not is_dense)
    if layer == "overview" and has_room and len(greedy) < len(offered):
        assert drawn == greedy & {*ARROWS.values()} or "…" in "".join(rows), "a tie is hidden"
    assert len(middle) == bool(has_room and (visits if layer == "visits" else is_touched))
    for text in middle:
        assert_reads_as(text, visits if layer == "visits" else world.convert(q.max()))
    return len(middle)


@pytest.mark.parametrize("world", GRIDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_number_on_a_tile_and_in_the_table_is_true(world, seed, record_property):
    chance = random.Random(f"{world} {seed}")
    session = session_at(f"{world} algo={chance.choice(RULES)} seed={seed}")
    run, read = session.run, 0
    layers = ["overview", "values", "actions", "visits"] + ["boundaries"] * bool(run.prelude)
    for moment in sorted(chance.sample(range(1, 500), 3)):
        finish(session.goto(moment))
        visited = np.flatnonzero(run.snapshot().visits.any(axis=1))
        for layer in layers:
            size = chance.randint(30, 190), chance.randint(8, 48)
            options = {"colours": chance.choice([0, 16, 256, TRUE_COLOUR]), "layer": layer}
            picked = chance.choice([None, int(chance.choice(visited))])
            seen = Seen(session, size=size, picked=picked, **options)
            cells = np.array([list(row) for row in run.world.layout.rows])
            cells = cells[np.ix_(seen.tiling.rows, seen.tiling.columns)]
            floor = np.isin(cells, list(".SGH")).sum()
            for cell in product(seen.tiling.rows, seen.tiling.columns):
                x, top, width, tall = seen.box(*cell)
                state = seen.pane.sheet.state_at(x, top)
                if run.world.layout.symbol(state) in ".S" and run.world.acting[state]:
                    rows = [row[x : x + width] for row in seen.rows[top : top + tall]]
                    read += check_tile(rows, layer, run, state, floor > 150)
        table = Seen(session, size=(chance.randint(40, 70), 20), pane=QTablePane)
        for row in table.rows[1:] if table.rows[0].split()[-1] == "left" else ():
            name, rest = re.search(r"(\(\d+,\d+\))(.*)", row).groups()
            values = run.snapshot().q[run.world.find_state(name)]
            values = run.world.convert(values[np.isfinite(values)])
            for text, value in zip(NUMBER.findall(rest)[::-1], values[::-1], strict=False):
                assert_reads_as(text, value)
                read += 1
    record_property("numbers", read)
    assert read > 20


def moments(words, chance, latest, **options):
    """A run's snapshot and its Grid pane, at random moments, sizes and numbers of colours."""
    session = session_at(words)
    for moment in sorted(chance.sample(range(1, latest), 3)):
        finish(session.goto(moment))
        for _ in range(3):
            size = chance.randint(40, 190), chance.randint(9, 48)
            colours = chance.choice([0, 16, 256, TRUE_COLOUR])
            yield session.shown().snapshot, Seen(session, size=size, colours=colours, **options)


def numbers_by_state(seen, pattern=f"({NUMBER.pattern})"):
    """Each number that stands where a click would pick a state, with that state."""
    for y, row in enumerate(seen.rows):
        for found in re.finditer(pattern, row):
            if (state := seen.pane.sheet.state_at(found.start(1), y)) is not None:
                yield state, found[1]


@pytest.mark.parametrize("algo", ["value-iteration", "policy-evaluation", "policy-iteration"])
@pytest.mark.parametrize("world", ["maze", "four-by-four", "lake", "dyna-maze"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_number_on_a_tile_of_planning_is_true(world, algo, seed):
    chance, read = random.Random(f"{world} {algo} {seed}"), 0
    for snapshot, seen in moments(f"{world} algo={algo}", chance, 50):
        for state in filter(seen.tiling.box_of, snapshot.world.acting_states.tolist()):
            for text in NUMBER.findall(seen.tile(*snapshot.world.layout.place(state)[:2])):
                assert_reads_as(text, snapshot.plan.values[state])
                read += 1
    assert read > 5


@pytest.mark.parametrize("seed", SEEDS)
def test_every_number_in_blackjacks_tables_is_true(seed):
    chance, read = random.Random(seed), 0
    for snapshot, seen in moments(f"blackjack seed={seed}", chance, 400, layer="values"):
        for state, text in numbers_by_state(seen) if "usable ace" in seen.text else ():
            assert_reads_as(text, snapshot.q[state].max())
            read += 1
    assert read > 20


@pytest.mark.parametrize("world", ["seminar", "max-bias", "random-walk"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_in_a_row_of_states_is_true(world, seed):
    """An action's name stands just before its Q, or else above it."""
    chance, read = random.Random(f"{world} {seed}"), 0
    for snapshot, seen in moments(f"{world} algo={chance.choice(RULES)} seed={seed}", chance, 300):
        assert not re.search(r"[◀━─]−|[━─][\d.]", seen.text), "a line would change the sign"
        for state, text in numbers_by_state(seen, f"V ({NUMBER.pattern})"):
            assert_reads_as(text, snapshot.q[state].max())
            read += 1
        names = snapshot.world.action_names
        for above, row in pairwise(["", *seen.rows[:-1]]):
            for found in re.finditer(f"Q ({NUMBER.pattern})", row):
                before = re.search(r"(\w+)(?: r\w* \S+)? +$", row[: found.start()])
                over = re.finditer(rf"({'|'.join(names)})\b", above)
                name = before[1] if before and before[1] in names else None
                name = name or min(over, key=lambda m: abs(m.end() - found.start()))[0]
                (state,) = np.flatnonzero(snapshot.world.available[:, names.index(name)])
                assert_reads_as(found[1], snapshot.q[state, names.index(name)])
                read += 1
    assert read > 10


@pytest.mark.parametrize("seed", SEEDS)
def test_every_q_on_a_branch_is_true(seed):
    chance, read = random.Random(seed), 0
    for snapshot, seen in moments(f"gambler seed={seed}", chance, 400, layer="actions"):
        for y, row in enumerate(seen.rows):
            if found := re.match(rf" [├╰]─ (\d+) +Q +({NUMBER.pattern})", row):
                pair = seen.pane.sheet.state_at(1, y), snapshot.world.find_action(found[1])
                assert_reads_as(found[2], snapshot.q[pair])
                read += 1
    assert read > 5


def test_a_tile_on_the_greedy_route_shows_its_ties():
    session = session_at("shortcut-maze")
    finish(session.goto(1500))
    world, q = session.run.world, session.run.q
    up, left = (q[world.find_state("(5,3)"), world.find_action(way)] for way in ("up", "left"))
    assert up == left > 0
    assert "◀▲" in Seen(session).tile(5, 3)


def test_the_only_action_is_never_painted_as_exploring():
    session = session_at("random-walk epsilon=1")
    finish(session.goto(5))
    pink = Style.parse(palette.EXPLORED).color
    assert all(style.color != pink for row in Seen(session).styles for style in row)
