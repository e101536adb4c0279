import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qtui.tui.numbers import counted, number, operand, percent, signed, table_number


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (4.35, None, "4.35"),
        (-20.0, None, "−20"),
        (100.0, 0, "100"),
        (163.84, None, "163.8"),
        (0.0012345, None, "0.00123"),
        (-0.001, 2, "0"),
        (1.5e12, None, "1.5e12"),
        (-2.5e-12, None, "−2.5e−12"),
        (0.1, 200, "0.1"),
        (0.0, 200, "0"),
        (-math.inf, None, "−∞"),
        (math.nan, None, "?"),
    ],
)
def test_number(value, decimals, text):
    assert number(value, decimals) == text


@settings(max_examples=200)
@given(st.floats(-1e308, 1e308, allow_subnormal=False))
def test_a_number_is_short_and_right_to_three_digits(value):
    text = number(value)
    assert len(text) <= 13 and float(text.replace("−", "-")) == pytest.approx(value, 0.0051, 0)


@settings(max_examples=200)
@given(st.floats(), st.integers(1, 9), st.none() | st.integers(0, 6))
def test_a_compact_number_fits(value, width, decimals):
    assert 0 < len(table_number(value, width, decimals)) <= width


def test_small_forms():
    assert (operand(-1), operand(2), signed(3), signed(0)) == ("(−1)", "2", "+3", "0")
    assert [table_number(x, 4) for x in (-0.25, 12345, 1e30)] == ["−.25", "12k", "1e30"]
    assert [percent(x) for x in (0, 0.004, 0.5, 0.9999, 1)] == [
        "0 %",
        "0.4 %",
        "50 %",
        "99.9 %",
        "100 %",
    ]
    assert (counted(1, "step"), counted(1200, "step")) == ("1 step", "1,200 steps")


@pytest.mark.parametrize(
    ("value", "width", "shown"),
    [
        (0.0, 5, "0.000"),
        (0.0004, 6, "0.0004"),
        (0.0004, 5, ".0004"),
        (0.00004, 5, "4e−5"),
        (-3e-12, 6, "−3e−12"),
        (-3e-12, 5, "≈0"),
    ],
)
def test_in_a_table_only_zero_reads_as_zero(value, width, shown):
    assert table_number(value, width, 3) == shown
