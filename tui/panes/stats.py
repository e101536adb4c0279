"""The Stats pane: how learning is going, and how far it is from the exact answer."""

from collections.abc import Sequence
from time import monotonic

import numpy as np

from qtui.engine.arrays import Floats
from qtui.engine.learning.episodes import RETURN, STEPS
from qtui.engine.speedup.boundaries import STRANDED
from qtui.tui import palette
from qtui.tui.drawing.plot import Series, legend, plot
from qtui.tui.numbers import number, percent
from qtui.tui.panes.titled import TitledPane
from qtui.tui.session.scene import Scene
from qtui.tui.text import Line, Part, Span, beside, joined, line, spelled

FACTS_WIDTH = 26
LAST = 20  # episodes in the training return
SMOOTHED_OVER = 25  # a plot is a moving mean over this part of the run
REPLOT_SECONDS = 1.0  # while playing; a plot is dear on a slow link


def training_return(scene: Scene) -> float | None:
    latest = scene.snapshot.episodes.latest[-LAST:, RETURN]
    return float(latest.mean()) if len(latest) else None


class StatsPane(TitledPane):
    name, title = "stats", "Stats"

    def __init__(self, scenes: Sequence[Scene], names: Sequence[str] = ("",)) -> None:
        super().__init__(scenes[0])
        self.scenes, self._names = scenes, names
        self._plots: list[Line] = []
        self._plotted: tuple[object, object] = None, None  # their size, and what they show
        self._plotted_at = 0.0

    def details(self) -> list[Part]:
        return self._returns(self.scene) if len(self.scenes) == 1 else []

    def body(self, width: int, height: int) -> list[Line]:
        if len(self.scenes) > 1:
            heads = [
                line(
                    legend([self._curve(index, RETURN)]), ": ", joined(" · ", self._returns(scene))
                )
                for index, scene in enumerate(self.scenes)
            ]
            return heads + self._cached_plots(width, height - len(heads))
        facts = [spelled(fact, self.look.ascii_only) for fact in self._facts()]
        return beside(facts, self._cached_plots(width - FACTS_WIDTH, height), FACTS_WIDTH)

    def _returns(self, scene: Scene) -> list[Part]:
        """Such as: training return −30 · greedy policy −17 · optimum −13."""
        words, exact, trained = scene.words, scene.exact, training_return(scene)
        parts: list[Part] = []
        if trained is not None:
            parts.append(f"training {words.return_} {words.value(trained)}")
        if not exact.solution:
            return parts
        optimum, greedy = words.value(exact.solution.start_value), exact.greedy_return
        what = f"{words.return_} " * (not parts)
        what = f"discounted {what}" if exact.solution.gamma < 1 else what
        if exact.is_optimal:
            return [*parts, Span(f"greedy policy is optimal: {what}{optimum}", palette.GOOD)]
        if greedy is None or np.isinf(greedy):
            loops = "greedy policy loops" * (greedy is not None)
            return [*parts, loops, f"optimal {what}{optimum}" if what else f"optimum {optimum}"]
        return [*parts, f"greedy {what or 'policy '}{words.value(greedy)}", f"optimum {optimum}"]

    def _facts(self) -> list[Line]:
        snapshot = self.scene.snapshot
        settings, facts = snapshot.settings, []
        level = ""
        if snapshot.level is not None and not np.isnan(snapshot.level):  # a log does not tell
            level = f"{settings.exploration.symbol} {number(snapshot.level)}"
        facts.append(joined(" · ", [level, f"explored {percent(snapshot.explored_share)}"]))
        learned = snapshot.recent[: -1 if self.scene.moment.revealed else None]
        if errors := [abs(step.updates[0].td_error) for step in learned if step.updates]:
            facts.append(line(f"recent |TD error| {number(sum(errors) / len(errors))}"))
        if snapshot.boundaries is not None:
            count = int(np.count_nonzero(snapshot.boundaries == STRANDED))
            stranded = Span(f"stranded {count:,}", palette.ALERT * bool(count))
            probes = f"probes {snapshot.probes:,}"
            fits = len(probes) + len(stranded.text) + 3 < FACTS_WIDTH
            facts += [line(probes, " · ", stranded)] if fits else [line(probes), [stranded]]
        if settings.rule.on_policy and snapshot.level:
            facts += [
                [Span(text, palette.FAINT)]
                for text in ("on-policy: not aiming at", "Q* while it explores")
            ]
        return facts

    def _cached_plots(self, width: int, height: int) -> list[Line]:
        logs = (scene.snapshot.episodes for scene in self.scenes)
        shown = [(log.count, log.latest.tobytes()) for log in logs], self._optimum()
        resting = self.look.playing and monotonic() < self._plotted_at + REPLOT_SECONDS
        if (width, height) != self._plotted[0] or (shown != self._plotted[1] and not resting):
            left, right = (self._plot(measure, width // 2, height) for measure in (RETURN, STEPS))
            self._plots = beside(left, right, width // 2)
            self._plotted, self._plotted_at = ((width, height), shown), monotonic()
        return self._plots

    def _optimum(self) -> float | None:
        """The best mean return, where it can be set against an undiscounted one."""
        solution = self.scene.exact.solution
        return (
            self.scene.world.convert(solution.start_value)
            if solution and solution.gamma == 1
            else None
        )

    def _plot(self, measure: int, width: int, height: int) -> list[Line]:
        name = self.scene.words.return_ if measure == RETURN else "steps"
        heading = [Span(f"{'':7}{name} per episode", palette.FAINT)]
        curves = [self._curve(index, measure) for index in range(len(self.scenes))]
        last = max(scene.snapshot.episodes.count for scene in self.scenes)
        if not last:
            return [heading, [Span(f"{'':7}none finished yet", palette.FAINT)]]
        level = self._optimum() if measure == RETURN else None
        x_label = "episode" if height >= 7 else None
        return [
            heading,
            *plot(
                curves,
                width - 1,
                height - 1,
                level=level,
                x_range=(1, max(10, last)),
                x_label=x_label,
            ),
        ]

    def _curve(self, index: int, measure: int) -> Series:
        scene = self.scenes[index]
        episodes = scene.snapshot.episodes
        values = _smoothed(episodes.curve[:, measure], len(episodes.curve) // SMOOTHED_OVER)
        values = scene.world.convert(values) if measure == RETURN else values
        middles = episodes.sizes.cumsum() - (episodes.sizes - 1) / 2
        mark = "AB"[index] * (len(self.scenes) > 1)
        return Series(middles, values, palette.SERIES[index], self._names[index], mark)


def _smoothed(values: Floats, reach: int) -> Floats:
    """The mean of each point and the `reach` before it."""
    if not reach:
        return values
    window = np.ones(reach + 1)
    with np.errstate(all="ignore"):
        return (np.convolve(values, window) / np.convolve(np.ones(len(values)), window))[
            : len(values)
        ]
