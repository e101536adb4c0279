import pytest

from qtui.engine.errors import InputError
from qtui.engine.options import Count, Name, Number, RowCol
from qtui.engine.worlds.options import Start


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (Number(), "−1.5", -1.5),
        (Number(0, 1), "1", 1),
        (Count(), "1e6", 10**6),
        (Count(), "1_000", 1000),
        (Count(), "12,000,000", 12 * 10**6),
        (Name(("sarsa",)), "SARSA", "sarsa"),
        (RowCol(), "(2, 5)", (2, 5)),
        (Start(), "Random", "random"),
    ],
)
def test_values_as_people_type_them(kind, text, value):
    assert kind.parse(text) == value


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (Number(0, 1, above_low=True), "0", "above 0 and at most 1, not '0'"),
        (Number(0, 1), "nan", "at least 0 and at most 1"),
        (Number(0, 1), "0,5", "not '0,5'"),
        (Number(), "inf", "a finite number"),
        (Count(), "1.5", "a whole number"),
        (Count(), "1,5", "a whole number"),
        (Count(1, 9), "1e400", "from 1 to 9"),
        (Name(("sarsa", "q")), "sarza", "Did you mean 'sarsa'"),
        (RowCol(), "-1,2", "ROW,COL, counted from 0"),
    ],
)
def test_a_refusal_states_what_is_allowed(kind, text, message):
    with pytest.raises(InputError, match=message):
        kind.parse(text)
