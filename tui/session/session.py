"""A timeline as the user holds it, and the ways to move along it."""

import math
from typing import TYPE_CHECKING, cast

from qtui.engine.errors import InputError, unknown
from qtui.engine.options import Count, parsed
from qtui.engine.runs import search
from qtui.engine.runs.conditions import Condition, parse_condition
from qtui.engine.runs.events import Step
from qtui.engine.runs.interventions import Intervention
from qtui.engine.runs.jobs import Job
from qtui.engine.runs.run import Run
from qtui.engine.runs.timeline import Timeline
from qtui.tui.explain.stage import Stage, Words
from qtui.tui.explain.step import StepStory
from qtui.tui.session.shown import ShownStep

if TYPE_CHECKING:
    from qtui.engine.checking.timeline import LogTimeline
    from qtui.engine.runs.planning import Planning

Move = Job[str | None]  # its result is what to tell the user
LONGEST_WAIT = 10_000_000  # steps


class Session:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.words = Words(timeline.world)
        self.revealed: int | None = None  # stages of the last step; None for all
        self._remarks: tuple[object, list[Stage]] = None, []
        self._stages = 0  # how many that step has
        self.mark_saved()

    @property
    def variable(self) -> Timeline:
        """The timeline, for making another like it."""
        if self.timeline.is_log:
            raise InputError("this is a log, which can be read but not changed or saved")
        return self.timeline

    @property
    def run(self) -> Run:
        if not isinstance(timeline := self.variable, Run):
            raise InputError(
                "that needs an agent that learns. Planning has no randomness: "
                f"--algo {timeline.settings.algo} always gives these same sweeps"
            )
        return timeline

    @property
    def interventions(self) -> list[Intervention]:
        return list(self.timeline.interventions) if isinstance(self.timeline, Run) else []

    @property
    def has_unsaved_work(self) -> bool:
        return self._handiwork() != self._saved

    def mark_saved(self) -> None:
        self._saved = self._handiwork()

    def mark_unsaved(self) -> None:
        self._saved = [], {}, {}

    def _handiwork(self) -> object:
        """What the user has added that the world, settings and seed would not bring back."""
        return self.interventions, dict(self.timeline.bookmarks), dict(self.timeline.breakpoints)

    def remark(self, stages: list[Stage]) -> None:
        """Show these under the step, for as long as the user stays at this stage of it."""
        self._remarks = (self.timeline.position, self.revealed), stages

    def shown(self) -> ShownStep:
        timeline, snapshot, story = self.timeline, self.timeline.snapshot(), None
        if isinstance(snapshot.event, Step):
            knows_behaviour, recent = not math.isnan(snapshot.level or 0), snapshot.recent
            story = StepStory(
                recent, self.words, snapshot.settings, snapshot.prelude, knows_behaviour
            )
            # After the last of several updates comes the step as a whole.
            self._stages = story.length + (len(story.step.updates) > 1)
        if story and self.revealed is not None and self.revealed < self._stages:
            snapshot = snapshot.before_updates(story.updates_made(self.revealed))
        else:
            self.revealed = None
        if self._remarks[0] != (timeline.position, self.revealed):
            self.remark([])
        return ShownStep(
            snapshot,
            story,
            self.revealed,
            self._remarks[1],
            timeline.phase_starts,
            timeline.furthest,
            dict(timeline.bookmarks),
            dict(timeline.breakpoints),
            cast("LogTimeline", timeline) if timeline.is_log else None,
        )

    def goto(self, position: int) -> Move:
        yield from self.timeline.seek(position)
        self.revealed = None
        return self._at_end if position > self.timeline.end else None

    def step(self) -> Move:
        """Finish the step being revealed, or take another."""
        return self.goto(self.timeline.position + (self.revealed is None))

    def step_back(self) -> Move:
        return self.goto(self.timeline.position - 1)

    def stage(self) -> Move:
        if self.revealed is not None:
            self.revealed += 1
            return None
        at_end = yield from self.step()
        self.revealed = None if at_end else 1
        return at_end

    def stage_back(self) -> Move:
        if self.revealed == 1 or self.timeline.position <= 0:
            return (yield from self.step_back())
        self.revealed = (self.revealed or self._stages) - 1
        return None

    def finish_episode(self) -> Move:
        """Or the phase, before learning. A breakpoint stops it short."""
        timeline = self.timeline
        if timeline.position < 0:
            next_phase = min(start for start in timeline.phase_starts if start > timeline.position)
            return (yield from self.goto(next_phase))
        now = timeline.snapshot()
        if self.revealed is not None and now.episode == now.episodes.count:
            return (yield from self.step())  # the step being revealed is the episode's last
        end = yield from timeline.episode_end(now.episodes.count + 1)
        return (yield from self.advance(end - timeline.position))

    def episode_back(self) -> Move:
        timeline = self.timeline
        if timeline.position <= 0:
            starts = timeline.phase_starts
            return self.goto(max((p for p in starts if p < timeline.position), default=starts[0]))
        return self.goto(timeline.position - timeline.snapshot().episode_step)

    def advance(self, steps: int) -> Move:
        """Says something only if a breakpoint or the end of a log stopped it."""
        timeline, wanted = self.timeline, self.timeline.position + steps
        hit = yield from search.advance(timeline, wanted, search.active_breakpoints(timeline))
        self.revealed = None
        if hit:
            return f"stopped at step {hit.step:,}: {hit.condition}"
        return self._at_end if wanted >= timeline.end else None

    def reverse_continue(self) -> Move:
        if not (conditions := search.active_breakpoints(self.timeline)):
            raise InputError("no breakpoint is on. Set one with b, or with :break CONDITION")
        hit = yield from search.previous_hit(self.timeline, conditions)
        if hit is None:
            return "no earlier step meets a breakpoint"
        yield from self.goto(hit.step)
        return f"back at step {hit.step:,}: {hit.condition}"

    def goto_named(self, place: str) -> Move:
        """`1234`, `+10`, `episode 40`, `until CONDITION`, a phase's end or a bookmark."""
        timeline, (first, _, rest) = self.timeline, place.partition(" ")
        named = self.named_places()
        if place in named:
            position = named[place]
        elif first == "until":
            return (yield from self._until(parse_condition(rest, timeline.world, timeline.plans)))
        elif place[:1] in ("+", "-"):
            distance = parsed("the distance", Count(), place[1:])
            position = timeline.position + (distance if place[0] == "+" else -distance)
        elif first == "episode":
            episode = parsed("the episode", Count(1), rest)
            position = 1 + (yield from timeline.episode_end(episode - 1))
        elif first == "sweep" and timeline.plans:
            return (yield from self._goto_sweep(parsed("the sweep", Count(), rest)))
        elif place == "settled" and timeline.settings.planner:
            return (yield from self._settle())
        elif first == "step" or first[:1].isdigit():
            position = parsed("the step", Count(), rest if first == "step" else place)
        else:
            spans = ["sweep N", "settled"] if timeline.plans else ["episode N"]
            raise unknown("place", place, ["a step's number", *spans, *named])
        return (yield from self.goto(position))

    def named_places(self) -> dict[str, int]:
        timeline, places = self.timeline, {}
        if isinstance(timeline, Run) and timeline.prelude:
            first, *ends = timeline.phase_starts
            names = (phase.split()[-1] for phase in timeline.prelude.phases)
            places = {"first": first} | dict(zip(names, [*ends[:-1], -1], strict=True))
        return places | {"start": 0, "end": timeline.furthest} | timeline.bookmarks

    @property
    def _at_end(self) -> str:
        return "this is the end of the log" if self.timeline.is_log else "planning is done"

    def _goto_sweep(self, number: int) -> Move:
        yield from self.goto((yield from self.timeline.episode_end(number)))
        return self._at_end if self.timeline.snapshot().episode < number else None

    def _settle(self) -> Move:
        planning = cast("Planning", self.timeline)
        yield from self.goto((yield from planning.settling()))
        sweep = planning.plan_at(planning.position).sweep
        return None if sweep.has_settled or sweep.is_last else "the values have not settled"

    def _until(self, condition: Condition) -> Move:
        furthest = self.timeline.position + LONGEST_WAIT
        hit = yield from search.advance(self.timeline, furthest, [condition])
        self.revealed = None
        return None if hit else f"no step up to here meets {condition.text}"
