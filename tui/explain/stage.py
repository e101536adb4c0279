"""The shape of an explanation, and the words that depend on the world."""

from dataclasses import dataclass
from typing import NamedTuple

from qtui.engine.learning.settings import Settings
from qtui.engine.worlds.world import World
from qtui.tui import palette
from qtui.tui.numbers import number, signed
from qtui.tui.text import Line, Part, Span, joined, line, spelled, wrapped

LABEL_WIDTH = 9

# A pane that is short of room drops remarks from the least important up.
WORKING, REASON, ASIDE = 0, 1, 2


class Remark(NamedTuple):
    spans: Line
    rank: int = WORKING


class Stage(NamedTuple):
    label: str
    remarks: list[Remark]


def working(*parts: Part) -> Remark:
    return Remark(line(*parts))


def reason(*parts: Part) -> Remark:
    return Remark(line(*parts), REASON)


def aside(text: str) -> Remark:
    return Remark([Span(text, palette.FAINT)], ASIDE)


def laid_out(stages: list[Stage], width: int, ascii_only: bool, rank: int = ASIDE) -> list[Line]:
    """Labels down the left, and remarks up to a rank wrapped beside them."""
    lines = []
    for label, remarks in stages:
        for index, remark in enumerate(r for r in remarks if r.rank <= rank):
            margin = Span(f"{label if index == 0 else '':{LABEL_WIDTH}}", palette.STRONG)
            lines += wrapped(spelled([margin, *remark.spans], ascii_only), width, LABEL_WIDTH + 2)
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
        if len(names) > 4:
            return f"any of {len(names)}"
        return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

    def pair(self, state: int, action: int) -> str:
        return f"{self.world.state_name(state)} {self.action(action)}"

    def value(self, value: float) -> str:
        return number(self.world.convert(value))

    def payoff(self, reward: float) -> Span:
        text = f"cost {self.value(reward)}" if self.world.costs else f"reward {signed(reward)}"
        return Span(text, palette.REWARD)

    def formula(self, text: str) -> str:
        return text.replace("max", "min") if self.world.costs else text

    @property
    def r(self) -> str:
        return "c" if self.world.costs else "r"

    @property
    def return_(self) -> str:
        return "cost" if self.world.costs else "return"

    def move(self, state: int, next_state: int, slip: str, reward: float) -> Line:
        ends = self.state(state, palette.UPDATED), " → ", self.state(next_state, palette.BOOTSTRAP)
        slipped = slip and Span(f"slipped {slip}", palette.ALERT)
        return joined(", ", [line(*ends), slipped, self.payoff(reward)])


def method_summary(settings: Settings, level: float | None = None) -> list[str]:
    """The rule, the exploration and their numbers, the most important first."""
    rule, exploration = settings.rule, settings.exploration
    level = getattr(settings, exploration.uses[0]) if level is None else level
    names = {"n_step": "n", "lambda_": "λ", "planning_steps": "×"}
    own = [f"{names[name]} {getattr(settings, name):g}" for name in rule.uses if name in names]
    label = exploration.label
    label = label if exploration.symbol in label else f"{label} {exploration.symbol}"
    alpha = f"1/n^{settings.alpha_decay:g}" if settings.alpha_decay else f"{settings.alpha:.4g}"
    return [
        " ".join([rule.label, *own]),
        f"{label} {number(level)}",
        f"α {alpha} γ {settings.gamma:g}",
    ]
