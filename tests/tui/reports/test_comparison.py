import pytest

from qtui import compare
from qtui.engine.experiments.plan import MEASURES
from qtui.tui.reports.comparison import curves, table
from qtui.tui.text import plain, spelled, width_of


@pytest.fixture(scope="module")
def cliff():
    return compare("cliff", algo="q,sarsa", alpha="0.4,0.5", seeds=40, measure=MEASURES)


@pytest.fixture(scope="module", params=["0.1", "0.1,0.3"])
def sweep(request):
    options = {"algo": "q,sarsa", "alpha": "0.1,0.2,0.4,0.8", "epsilon": request.param}
    return compare("cliff", seeds=5, episodes=50, measure=MEASURES, **options)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("width", "height"), [(78, 12), (40, 9), (20, 3)])
def test_a_sweep_keeps_to_its_room(sweep, measure, width, height, charset):
    charset.is_ascii = True
    drawn = curves(sweep, measure, width, height)
    assert len(drawn) == height and all(width_of(spelled(each)) <= width for each in drawn)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("width", "height"), [(78, 12), (120, 30), (40, 9), (20, 3)])
@pytest.mark.parametrize("is_ascii", [False, True])
def test_curves_and_tables_keep_to_their_room(cliff, measure, width, height, is_ascii, charset):
    charset.is_ascii = is_ascii
    drawn = curves(cliff, measure, width, height)
    assert len(drawn) == height
    for each in drawn + table(cliff, measure, width):
        assert width_of(spelled(each)) <= width


def test_the_table_says_which_is_better(cliff):
    rows = [plain(each).rstrip() for each in table(cliff, "return", 100)]
    assert "last 100" in rows[0] and rows[3].startswith("C SARSA, α 0.4")
    assert rows[3].endswith("better")


def test_a_lower_cost_is_better():
    result = compare("paper-1", explore="epsilon", init="boundaries,0", episodes=20)
    header, _, second = map(plain, table(result, "return", 100))
    assert (
        header.startswith("cost per episode")
        and "+" in second
        and second.rstrip().endswith("worse")
    )


def test_looping_policies_are_shown_beside_the_means(cliff):
    assert "can loop for ever" in "".join(map(plain, curves(cliff, "greedy", 100, 24)))
    lines = [plain(each) for each in table(cliff, "greedy", 100)]
    assert "*" in lines[4] and "better" not in lines[4] and "worse" not in lines[4]
    assert lines[-1].startswith("* D leaves out") and lines[-1].endswith("−∞")
