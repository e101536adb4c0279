"""The Update pane: the last step worked out, and drawn where there is room."""

from qtui.engine.worlds.world import SLIPS
from qtui.tui import palette
from qtui.tui.explain.interventions import explain_intervention
from qtui.tui.explain.planning import explain_plan
from qtui.tui.explain.prelude import explain_prelude, explain_start
from qtui.tui.explain.stage import REASON, WORKING, Stage, evidence, laid_out, reason, working
from qtui.tui.explain.step import StepStory, summary
from qtui.tui.numbers import counted, number
from qtui.tui.panes.pane import Pane
from qtui.tui.panes.step_pictures import step_pictures
from qtui.tui.session.view import RunView
from qtui.tui.text import Line, Part, Span, beside

LEAST_WORKING, PICTURES_WIDTH = 70, (32, 80)  # columns
HISTORY_FROM = 22  # rows, as when the pane is maximised
USUAL_LINES = 14  # kept for the present step under the earlier ones, so that it does not jump


class UpdatePane(Pane):
    NAME, TITLE = "update", "Update"

    def _progress(self) -> list[Part]:
        shown, before = self.view.shown, self.view.snapshot.before
        if plan := shown.snapshot.plan:
            states = len(self.view.world.acting_states)
            return [f"{plan.made:,} of this sweep's {states:,} backups made"]
        if before:
            return [f"{before.phase}, {before.tick:,} of {before.ticks:,}"]
        if shown.story and shown.revealed:
            return [f"stage {shown.revealed:,} of {shown.story.length:,}"]
        return [] if shown.snapshot.step else [Span("none yet", palette.FAINT)]

    def body(self, width: int, height: int) -> list[Line]:
        view, shown, snapshot = self.view, self.view.shown, self.view.snapshot
        self.about = self._progress()
        picked, latest = self.options.picked, snapshot.interventions[-3:]
        changes = (explain_intervention(each, snapshot, view.words) for each in latest)
        notes = [*shown.notes, *changes, *(misled(view, picked) if picked is not None else [])]
        if shown.story:
            room = height - USUAL_LINES if height >= HISTORY_FROM else 0
            earlier = [summary(step, view.words) for step in snapshot.recent[:-1][-room:] if room]
            lines = self._drawn(shown.story, notes, width, height - len(earlier))
            return [[Span(text, palette.FAINT)] for text in earlier] + lines
        if snapshot.plan:
            stages = explain_plan(snapshot.plan, view.words, picked)
        elif (before := snapshot.before) and snapshot.prelude:
            stages = explain_prelude(before.event, snapshot.prelude, view.words, snapshot.settings)
        elif snapshot.step:  # a stored moment, whose steps cannot be replayed
            stages = []
        elif notes or self.options.caption or view.letter:
            stages = explain_start(snapshot.prelude, view.words, snapshot.settings)
        else:
            stages = welcome(view, width)
        return self._fitted(stages + notes, width, height)

    def _drawn(self, story: StepStory, notes: list[Stage], width: int, height: int) -> list[Line]:
        """The pictures go beside the working if they can, and else under it."""
        least, most = PICTURES_WIDTH
        wide = min(most, width - LEAST_WORKING - 2, width * 2 // 5)
        if wide >= least and not notes:
            left = min(width - wide - 2, 96)
            pictures = step_pictures(self.view, story.step, wide, height)
            return beside(self._step(story, notes, left, height), pictures, left + 2)
        lines = self._step(story, notes, width, height)
        room = height - max(len(lines), 8) - 1
        pictures = step_pictures(self.view, story.step, min(most, width), max(0, room))
        return lines + [[]] * (height - len(lines) - max(room, len(pictures))) + pictures

    def _step(self, story: StepStory, notes: list[Stage], width: int, height: int) -> list[Line]:
        revealed, further = self.view.shown.revealed, len(story.step.updates) - 1
        if revealed and revealed <= len(story.stages):
            to_come = [] if notes else story.stages[revealed:]
            shown = story.stages[:revealed] + notes
            return self._fitted(shown + to_come, width, height, hidden=len(to_come))
        if revealed:  # update by update: the latest, under as many earlier ones as fit
            made = story.updates_made(revealed)
            stages = [story.further(index) for index in range(max(1, made - height), made)]
            return self._fitted(story.stages + stages + notes, width, height)
        stages = story.stages
        if further > 0:
            room = height - len(laid_out(stages + notes, width, REASON))
            listed = further if further <= room else max(0, room - 1)
            stages = stages + [story.further(index) for index in range(1, 1 + listed)]
            if left := further - listed:
                more = counted(left, "more update")
                more += ": press . and , to see each" * self.options.interactive
                stages.append(Stage(story.further_label, [working(more)]))
        return self._fitted(stages + notes, width, height)

    def _fitted(self, stages: list[Stage], width: int, height: int, hidden: int = 0) -> list[Line]:
        """The working, with the lesser remarks that fit; failing that, its last stages.

        Room is kept for the `hidden` last stages, so that no line moves as they are revealed.
        """
        latest_first = [remark for stage in stages for remark in stage.remarks][::-1]
        kept, room = [], height
        for remark in sorted(latest_first, key=lambda remark: remark.rank):
            tall = len(laid_out([Stage("", [remark])], width))
            if remark.rank == WORKING or tall <= room:
                kept.append(remark)
                room -= tall
        blocks = [
            laid_out([Stage(label, [r for r in own if r in kept])], width)
            for label, own in stages[: len(stages) - hidden]
        ]
        while len(blocks) > 1 and sum(map(len, blocks)) > height:
            del blocks[0]
        return [spans for block in blocks for spans in block][:height]


def welcome(view: RunView, width: int) -> list[Stage]:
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
    stages = [Stage("world", [reason(Span(world.summary, palette.FAINT))])]
    stages += Stage("aim", [working(f"The yellow agent {aim}.{moves}")]), Stage("Q", meaning)
    if snapshot.settings.init == "boundaries" and snapshot.prelude and not snapshot.prelude.trouble:
        poor = view.words.value(snapshot.prelude.fallback(snapshot.settings)[2])
        how = ", made by trying each move once" * (width >= 108)
        guess = f"Q starts from guesses{how}. {poor} marks a move that looked bad."
        is_speedup = snapshot.settings.algo == "q"  # as the header then calls it
        label, guess = ("Speedup", f"means that {guess}") if is_speedup else ("start", guess)
        stages.append(Stage(label, [working(guess)]))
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
    slipped = ((action, met["slip"]) for action, met in probed if met is not None and met["slip"])
    slips = ", ".join(f"{words.action(action)} slipped {SLIPS[slip]}" for action, slip in slipped)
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
