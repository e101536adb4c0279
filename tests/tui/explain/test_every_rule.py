"""The contract of every rule's explanation. A new rule is held to it with no new test."""

import re
from collections import deque

import numpy as np
import pytest

from qtui import Run
from qtui.engine.learning.rules import RULES
from qtui.tui.explain.stage import LABEL_WIDTH, Words, laid_out, method_summary
from qtui.tui.explain.step import StepStory
from qtui.tui.text import charset, plain

pytestmark = pytest.mark.usefixtures("interpreted")


def stories(run, steps):
    recent = deque(maxlen=8)
    for _ in range(steps):
        before = run.snapshot().tables
        recent.append(run.step())
        yield before, StepStory(list(recent), Words(run.world), run.settings)


def text_of(stages, ascii_only=False):
    with charset.set_to(is_ascii=ascii_only):
        return "\n".join(map(plain, laid_out(stages, 10_000)))


def all_stages(story):
    return story.stages + [story.further(i) for i in range(1, len(story.step.updates))]


@pytest.mark.parametrize("algo", RULES)
def test_a_rule_is_explained_truthfully(rough, algo):
    run, rule, counts = Run(rough, algo=algo, init=1), RULES[algo], set()
    for tables, story in stories(run, 80):
        step, stages = story.step, all_stages(story)
        counts.add(len(step.updates))
        assert len(stages) == story.length
        assert all(0 < len(label) < LABEL_WIDTH and remarks for label, remarks in stages)

        # The updates on show, made in their order, are all that happened to the values.
        found = tables.copy()
        for update, stage in zip(step.updates, stages[len(story.stages) - 1 :], strict=False):
            assert tables[update.table, *update.pair] == update.q_before
            if update.next_state >= 0 and update.next_action >= 0:
                read = tables if rule.further and rule.further.chained else found
                where = update.next_table, update.next_state, update.next_action
                assert read[where] == update.next_value
            tables[update.table, *update.pair] = update.q_after
            results = re.findall(r"× .* [=≈] (\S+)$", text_of([stage]).replace("−", "-"), re.M)
            assert pytest.approx(-update.q_after, abs=0.006) in map(float, results)
        written = slice(rule.tables > 1, None)
        np.testing.assert_array_equal(tables[written], run.snapshot().tables[written])

        if rule.one_step:
            assert (step.updates[0].pair, step.updates[0].span) == ((step.state, step.action), 1)
        # Each of its sentences is printed, in the world's units, and no other rule's is.
        text = text_of(stages)
        for note in step.notes:
            assert max(re.split(r"{.*?}", note.sentence.text), key=len) in text
        for other in RULES.values():
            if other.further:
                is_due = len(step.updates) > 1 and other.further.says == rule.further.says
                assert (story.words.formula(other.further.says) in text) == is_due
        assert not re.search(r"reward|\bmax\b|[{}]|nan|None", text), text
        assert "?" not in text_of(stages, ascii_only=True)
    assert (counts == {1}) == (rule.further is None)


@pytest.mark.parametrize("algo", RULES)
def test_a_rules_heading_names_it_and_each_of_its_numbers(algo):
    run = Run("cliff", algo=algo)
    heading, values = method_summary(run.settings)[0], vars(run.settings)
    assert RULES[algo].label in heading
    numbers = [values[name] for name in RULES[algo].uses if not isinstance(values[name], str)]
    assert re.findall(r" ([\d.]+)", heading) == [f"{each:g}" for each in numbers]


@pytest.mark.parametrize("algo", RULES)
def test_a_rules_sentences_leave_room_for_pictures(algo):
    for _, story in stories(Run("cliff", algo=algo, max_steps=20), 60):
        prose = [each for each in text_of(all_stages(story)).splitlines() if " × " not in each]
        assert max(map(len, prose)) <= 66, prose
