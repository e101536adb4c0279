"""The shape of an explanation, and the words that depend on the world."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from qtui.engine.learning.settings import POLICY_EVALUATION, Settings
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.numbers import number, signed
from qtui.tui.text import Line, Part, Span, line, paragraph, width_of

LABEL_WIDTH = 9
NARROW = 56  # columns
TABLES = "Q", "Q₁", "Q₂"  # by an update's `table`

# A pane that is short of room drops remarks from the least important up.
WORKING, EVIDENCE, REASON, ASIDE = range(4)


class Remark(NamedTuple):
    spans: Line
    rank: int = WORKING
    brief: Line | None = None  # the numbers alone, for a narrow pane


class Stage(NamedTuple):
    label: str
    remarks: list[Remark]


def working(*parts: Part) -> Remark:
    return Remark(line(*parts))


def evidence(*parts: Part) -> Remark:
    return Remark(line(*parts), EVIDENCE)


def reason(*parts: Part) -> Remark:
    return Remark(line(*parts), REASON)


def aside(text: str) -> Remark:
    return Remark([Span(text, palette.FAINT)], ASIDE)


def laid_out(stages: list[Stage], width: int, rank: int = ASIDE) -> list[Line]:
    """Labels down the left, and remarks up to a rank wrapped beside them."""
    lines = []
    for label, remarks in stages:
        kept = [it for it in remarks if it.rank <= rank]
        texts = [it.spans if width >= NARROW or it.brief is None else it.brief for it in kept]
        for index, text in enumerate(filter(None, texts)):
            margin = Span(f"{label if index == 0 else '':{LABEL_WIDTH}}", palette.STRONG)
            spans = [margin, *text]
            if width_of(spans) > width and spans[1].text.isspace():
                del spans[1]  # better whole than lined up
            lines += paragraph(width, spans, indent=LABEL_WIDTH + (0 if width < NARROW else 2))
    return lines


@dataclass(frozen=True)
class Words:
    """A world's names and units: a cost world speaks of costs, and of min for max."""

    world: World

    def state(self, state: int, style: str = "") -> Span:
        return Span(self.world.state_name(state), style)

    def action(self, action: int) -> str:
        return self.world.action_names[action]

    def actions(self, actions: list[int]) -> str:
        names = [self.action(action) for action in actions]
        return f"any of {len(names)}" if len(names) > 2 else " or ".join(names)

    def pair(self, state: int, action: int) -> str:
        return f"{self.world.state_name(state)} {self.action(action)}"

    def value(self, value: float) -> str:
        return number(self.world.convert(value))

    def score(self, score: float) -> str:
        return "untried" if score == math.inf else self.value(score)

    def payoff(self, reward: float) -> Span:
        text = f"cost {self.value(reward)}" if self.world.costs else f"reward {signed(reward)}"
        return Span(text, palette.REWARD)

    def formula(self, text: str) -> str:
        return text.replace("max", "min").replace("reward", "cost") if self.world.costs else text

    @property
    def r(self) -> str:
        return "c" if self.world.costs else "r"

    @property
    def return_(self) -> str:
        return "cost" if self.world.costs else "return"


def method_summary(settings: Settings, level: float | None = None) -> list[str]:
    """The rule, the exploration if it is known, and then α and γ. Or a planner and its γ."""
    if planner := settings.planner:
        in_place = " in place" * (settings.sweep == "in-place")
        policy = [f"π {settings.policy}"] if planner is POLICY_EVALUATION else []
        return [planner.label + in_place, *policy, f"γ {settings.gamma:g}"]
    rule, exploration = settings.rule, settings.exploration
    if level is None and exploration.uses:
        level = getattr(settings, exploration.uses[0])
    label = exploration.label
    if level is not None:
        symbol = "" if exploration.symbol in label else f" {exploration.symbol}"
        label += f"{symbol} {number(level)}"
    alpha = f"1/n^{settings.alpha_decay:g}" if settings.alpha_decay else f"{settings.alpha:.4g}"
    factors = f"α {alpha} γ {settings.gamma:g}".replace("nan", "?")  # a log may not show them
    name = rule.heading.format(**vars(settings)) or rule.label
    return [name, factors] if level and math.isnan(level) else [name, label, factors]
