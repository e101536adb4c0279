import pytest
from generated import grid_world

from qtui import Run
from qtui.tui.explain.prelude import explain_prelude, explain_start
from qtui.tui.explain.stage import Words, laid_out
from qtui.tui.text import charset, plain


def text_of(stages):
    with charset.set_to(is_ascii=True):
        return "\n".join(map(plain, laid_out(stages, 1000)))


def ticks(run):
    for position in range(run.phase_starts[0], 0):
        run.goto(position)
        yield text_of(
            explain_prelude(run.snapshot().event, run.prelude, Words(run.world), run.settings)
        )


def test_the_four_phases_in_a_corridor():
    text = "\n".join(ticks(Run(grid_world(["S.G"]), init="boundaries")))
    for phrase in (
        "that takes 8 probes",
        "Next((0,0), right) = (0,1)",
        "0 is the goal: (0,2)",
        "(0,0) right: -1 + 1 * (-1) = -2",
        "the other 6 actions led no nearer; each starts at -200",
    ):
        assert phrase in text


@pytest.mark.parametrize("options", [{"init": "boundaries"}, {"init": "probed", "probes": 2}])
@pytest.mark.parametrize("name", ["lake", "noisy-grid", "seminar", "max-bias", "rough"])
def test_every_tick_is_explained_in_whole_sentences(name, options, rough):
    for text in ticks(Run(rough if name == "rough" else name, **options)):
        assert "?" not in text and not text.rstrip().endswith(":"), text


def test_a_stranded_start_is_said_to_be_so():
    run = next(
        r for n in range(99) if (r := Run("lake", init="boundaries", seed=n)).prelude.trouble
    )
    text = text_of(explain_start(run.prelude, Words(run.world), run.settings))
    assert "so learning starts from the fallback" in text and "head for the goal" not in text
