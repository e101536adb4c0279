from dataclasses import replace

import numpy as np
import pytest

from qtui import compare
from qtui.engine.experiments.plan import MEASURES
from qtui.tui.reports.comparison import curves, lines, table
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
    assert rows[3].count("better") == 2 and rows[6].startswith("C − A")
    assert "99.17 % intervals" in rows[8]  # 1 − 0.05 / (3 variants × 2 spans)


def test_a_lower_cost_is_better():
    result = compare("paper-1", explore="epsilon", init="boundaries,0", episodes=20)
    header, _, second, gap, _ = map(plain, table(result, "return", 100))
    assert header.startswith("cost per episode") and "worse" in second and "+" in gap


def test_a_final_mean_that_leaves_out_looping_policies_gets_no_verdict(cliff):
    rows = [plain(each) for each in table(cliff, "greedy", 100)]
    at_the_end = rows[4].partition("*")[2]
    assert at_the_end and "better" not in at_the_end and "worse" not in at_the_end
    assert rows[-1].startswith("* D leaves out") and rows[-1].endswith("−∞")


def test_the_greedy_curve_counts_a_loop_as_five_times_the_optimal_cost(cliff):
    assert "capped at −65" in plain(curves(cliff, "greedy", 100, 24)[0])
    for result in cliff.results:
        curve, final = result.curves["greedy"], result.final["greedy"]
        assert not curve.left_out.any()
        assert curve.means[-1] == pytest.approx(final.clip(min=5 * -13).mean())
    assert np.isinf(final).any()


def test_a_curve_that_leaves_seeds_out_says_so():
    shown = plain(curves(compare("cliff", seeds=4, steps=300), "return", 120, 20)[0])
    assert "without up to 4 seeds, where no episode ended" in shown


def test_a_discounted_greedy_curve_has_no_floor():
    (result,) = compare("cliff", gamma=0.99, seeds=2, episodes=1, measure="greedy").results
    assert result.floor is None
    assert result.curves["greedy"].means[-1] == result.final["greedy"].mean() < 5 * result.optimum


def test_a_speed_up_that_is_over_before_the_last_fifth_gets_its_verdict():
    compared = compare("cliff", init="0,boundaries")
    report = list(map(plain, lines(compared, 80)))
    (header,) = (each for each in report if "whole run" in each)
    first, second = report[report.index(header) + 1 :][:2]
    assert second.count("better") == 1 and second.index("better") < header.index("last 100")
    assert [each.split()[-1] for each in (header, first, second)] == [
        "probes",
        "0",
        "148",
    ]  # 37 × 4


def test_variants_that_are_alike_seldom_get_any_verdict(cliff):
    rng, wrong = np.random.default_rng(0), 0
    for _ in range(400):
        results = [
            replace(
                r, overall={"return": rng.normal(size=200)}, final={"return": rng.normal(size=200)}
            )
            for r in cliff.results
        ]
        alike = replace(cliff, results=results)
        gaps = [alike.gap(r, "return", whole) for r in results[1:] for whole in (True, False)]
        wrong += any(gap.verdict for gap in gaps)
    assert wrong <= 30  # 5 % is 20 ± 4.4; six tests at 95 % each would give about 90
