"""Random input, as fast as the app takes it. For more: MONKEY_EVENTS=50000 MONKEY_SEED=1 pytest."""

import os
import random
import shutil

import pytest
from app_driver import key_event, mouse_event
from rich.cells import cell_len
from textual import events

from qtui.engine.errors import InputError
from qtui.engine.learning.exploration import EXPLORATIONS
from qtui.engine.learning.settings import ALGORITHMS
from qtui.engine.runs.pace import should_compile
from qtui.engine.worlds.load import BUILT_IN
from qtui.tui.panes.layers import LAYERS
from qtui.tui.screens.debugger.commands import COMMANDS
from qtui.tui.session.run_options import opened

IS_LONG = "MONKEY_EVENTS" in os.environ  # only then does anything compile
EVENTS = int(os.environ.get("MONKEY_EVENTS", "600"))
SEED = int(os.environ.get("MONKEY_SEED", "0"))
EVENTS_AN_APP = 200

# No / and no ~, so that whatever is saved stays in the test's folder.
KEYS = [
    *"abdefghijklmnopqrstuvwyzBLSV0123456789.,[]{}+-=#?:\\'ㅂ한",
    *["space", "enter", "escape"] * 3,
]
KEYS += ["up", "down", "left", "right", "tab", "home", "pagedown", "delete", "ctrl+w", "f5"]
NUMBERS = ["0", "1", "3", "-1", "0.5", "4,3", "1e308", "-1e308", "1e-320", "nan", "inf", "", "²"]
OPTIONS = ["alpha", "gamma", "epsilon", "init", "seed", "slip", "start", "max-steps", "step-reward"]


class Monkey:
    def __init__(self, seed, worlds):
        self.random, self.worlds = random.Random(seed), worlds
        self.pick = self.random.choice
        self.log = []

    def setup(self, world=None):
        method = f"algo={self.pick(list(ALGORITHMS))} explore={self.pick(list(EXPLORATIONS))}"
        start = self.pick(["", "", "", "init=0", "init=boundaries", "init=probed"])
        method = self.pick([method, method.split()[0], ""])
        return f"{world or self.pick(self.worlds)} {method} {start}"

    def run(self):
        world = self.pick(self.worlds)
        self.log.append(setup := self.setup(world))
        try:
            return opened(setup)
        except InputError:  # not every rule goes with every exploration
            return opened(world)

    def size(self):
        odd = self.random.randint(20, 130), self.random.randint(5, 45)
        return self.pick([odd] * 8 + [(80, 24)] * 3 + [(20, 5), (40, 10), (64, 15), (300, 100)])

    def option(self):
        return self.pick([f"{self.pick(OPTIONS)}={self.pick(NUMBERS)}", self.setup().split()[-1]])

    def command(self, world):
        state, action = (self.random.randrange(count) for count in world.shape)
        state, action = self.pick([state, world.state_name(state)]), world.action_names[action]
        number, steps = self.pick(NUMBERS), self.random.randrange(300)
        conditions = [f"state == {state}", f"reward <= {number}", "terminated", "policy_changed"]
        files = ["a", "a.qtui", "q.csv", "q.npy", "n" * 300, "."]
        arguments = {
            "goto": [steps, f"-{steps}", "episode 3", "first", "probes", "m1", "until explored"],
            "mark": ["", "상태 [/x]", "end"],
            "unmark": ["m1"],
            "break": conditions,
            "why": [state, f"{state} {action}"],
            "pick": [state, f"{state} {action}"],
            "force": [action],
            "set": [
                f"q {state} {action} {number}",
                f"q {number}",
                f"{self.pick(OPTIONS)} {number}",
            ],
            "layer": list(LAYERS),
            "save": files,
            "export": files,
            "open": [self.setup(), self.setup(), "a.qtui", f"maze {self.option()}"],
            "versus": [self.option(), f"algo={self.pick(list(ALGORITHMS))}"],
            "compare": [f"{self.option()} seeds={self.pick('0123')} episodes=5"] * IS_LONG,
            "theme": ["nord", "terminal"],
            "learn": ["example", "bias", "a.qtui"],
        }
        name = self.pick([name for name in COMMANDS if name != "compare" or IS_LONG])
        return f":{name} {self.pick([*arguments.get(name, []) * 4, number, self.option()])}"

    def act(self, app):
        page, chance = app.app.page, self.random.random()
        place = [self.random.randrange(extent) for extent in app.app.size]
        if chance < 0.03:
            self.log.append(size := self.size())
            app.resize(*size, wait=False)
            return
        if chance < 0.15:
            kinds = events.MouseDown, events.MouseMove, events.MouseScrollUp, events.MouseScrollDown
            sent = [mouse_event(self.pick(kinds), *place)]
        elif app.app.screen.is_modal and chance < 0.5:
            answer = self.pick(["y", self.pick(NUMBERS), self.option()])
            sent = [events.Paste(answer), key_event("y" if answer == "y" else "enter")]
        elif chance < 0.27 and len(app.app.screen_stack) == 1:
            colon, *text = self.command(app.run.world)
            sent = [key_event(colon), events.Paste("".join(text)), key_event("enter")]
        else:
            own = [n for key in page.keymap() for n in key.names.split() if IS_LONG or n != "x"]
            sent = [key_event(self.pick(self.pick([own, own, KEYS])))]
        self.log.append([getattr(e, "key", None) or getattr(e, "text", e) for e in sent])
        app.send(*sent, wait=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [f"{SEED}.{n}" for n in range(EVENTS // EVENTS_AN_APP)])
def test_no_input_crashes_or_hangs_the_app(
    app, seed, rough, hostile, overflowing, log, monkeypatch
):
    monkeypatch.setattr("qtui.tui.session.runner.BRIEF_SECONDS", 0.02)
    if IS_LONG:
        monkeypatch.setattr("qtui.engine.runs.pace.should_compile", should_compile)
    shutil.copy(rough, "rough.toml")
    monkey = Monkey(seed, [*BUILT_IN, "rough.toml", hostile, overflowing, *["Taxi"] * IS_LONG])
    ascii_only = monkey.pick([False, False, True])
    first = (
        log(monkey.pick(["seminar", "max-bias --algo double-q"]))
        if seed.endswith("2")
        else monkey.run()
    )
    driver = app(first, size=monkey.size(), ascii_only=ascii_only)
    monkeypatch.setattr(driver.app, "leave", lambda: None)
    try:
        for count in range(EVENTS_AN_APP):
            monkey.act(driver)
            for line in driver.lines if count % 10 == 0 else ():
                assert line.isprintable() and cell_len(line) <= driver.app.size.width
                assert line.isascii() or not ascii_only
    finally:
        print(*monkey.log, sep="\n")
