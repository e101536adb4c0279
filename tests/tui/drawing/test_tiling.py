from hypothesis import given
from hypothesis import strategies as st

from qtui.tui.drawing.tiling import following


@given(st.data(), st.integers(1, 50), st.integers(1, 20))
def test_the_wanted_place_is_always_in_sight(data, total, shown):
    first, wanted = (data.draw(st.integers(0, total - 1)) for _ in range(2))
    first = following(first, shown, total, wanted)
    assert 0 <= first <= wanted < first + shown


def test_the_window_rests_until_its_edge_is_near_and_then_centres():
    assert [following(10, 9, 100, wanted) for wanted in (11, 17, 18)] == [10, 10, 14]
