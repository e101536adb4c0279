import contextlib
import functools
import gzip
import io
import os
import pickle
import re
import zipfile
from collections import Counter, OrderedDict, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qtui.engine import pickles
from qtui.engine.errors import InputError
from qtui.engine.formats import contents, is_text

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
TABLE = np.arange(6.0).reshape(2, 3)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "file"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with contents(path, 10**6) as found:
            return found.read() if is_text(found) else found

    return read


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (TABLE, TABLE),
        (np.asfortranarray(TABLE), TABLE),
        (TABLE.astype(">f4"), TABLE),
        (TABLE.astype(np.int8), TABLE),
        (TABLE.astype(object), TABLE.tolist()),
        (np.asfortranarray(TABLE.astype(object)), TABLE.tolist()),
        (
            np.arange(24).reshape(2, 3, 4).swapaxes(0, 1),
            np.arange(24).reshape(2, 3, 4).swapaxes(0, 1),
        ),
        ([[1, 2.5], (True, None, "é")], [[1, 2.5], (True, None, "é")]),
        ({(np.int64(1), np.str_("up")): np.float32(0.5)}, {"(1, 'up')": 0.5}),
        (defaultdict(functools.partial(np.zeros, 3), {0: TABLE[0]}), {"0": TABLE[0]}),
        (defaultdict(dict, {0: OrderedDict(a=1), 1: Counter(b=2)}), {"0": {"a": 1}, "1": {"b": 2}}),
        ([TABLE, TABLE, np.zeros(0)], [TABLE, TABLE, []]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_plain_data_is_read_from_a_pickle_of_any_protocol(read, saved, expected, protocol):
    np.testing.assert_equal(read(pickle.dumps(saved, protocol)), expected)


def test_numpy_1_and_2_name_their_modules_differently(read):
    saved = pickle.dumps([TABLE, np.float64(2)], 2).replace(b"numpy._core", b"numpy.core")
    for each in (saved, saved.replace(b"numpy.core", b"numpy._core")):
        np.testing.assert_equal(read(each), [TABLE, 2])


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pickle_runs_nothing_wherever_it_is(read, tmp_path, protocol):
    call, npy = MakesFolder(tmp_path / "made"), io.BytesIO()
    np.save(npy, np.array([call]))
    pickled = [pickle.dumps(each, protocol) for each in (call, {"q": [call]}, {call: 1})]
    for content in (*pickled, npy.getvalue(), zipped("q.npy", npy.getvalue())):
        with pytest.raises(InputError, match=r"a pickle of '\w+\.mkdir'"):
            read(content)
    assert not (tmp_path / "made").exists()


DOUBLING = b"\x80\x02K\x00q\x00" + b"h\x00\x86q\x00" * 80  # a tuple of 2^80 zeros


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DOUBLING + b".", "limit of 10,000 parts"),
        (DOUBLING + b"}h\x00K\x00s.", "limit of 10,000 parts"),
        (pickle.dumps(list(range(20_000))), "limit of 10,000 parts"),
        (pickle.dumps([np.zeros(1000, np.int8)] * 200), "limit of 1 MB"),
        (zipped("q.npy", bytes(2_000_000)), "limit of 1 MB"),
        (b"\x80\x02]q\x00h\x00a.", "cut short or damaged"),  # a list that holds itself
        (b"\x80\x04\x8e" + (2**60).to_bytes(8, "little"), "cut short or damaged"),
        (pickle.dumps(TABLE)[:-20], "cut short or damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_expands_is_refused(read, monkeypatch, content, message):
    monkeypatch.setattr(pickles, "MOST_PARTS", 10_000)
    monkeypatch.setattr(pickles, "MOST_BYTES", 10**6)
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('// by hand\n{"a": [1, null]}', {"a": [1, None]}),
        ("```python\nq = {(0, 1): [1, 2,],}\n```\n", {"(0, 1)": ["1", "2"]}),
        ("[[0.  1.5]\n [2.  3. ]]", [["0.", "1.5"], ["2.", "3."]]),
        ("{0: array([1., 2.], dtype=float32), 1: np.float64(3)}", {"0": ["1.", "2."], "1": "3"}),
        ("defaultdict(<function f.<locals>.<lambda> at 0x7f>, {0: 1})", {"0": "1"}),
        ('{"s": 0}\n{"s": 1}\n', [{"s": "0"}, {"s": "1"}]),
    ],
)
def test_json_and_printed_values_are_data(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "text", ["[grid]\nrows = ['SG']", "goals = ['a']\n[states.a]", "[0, 1],0.5\n", "S.\n.G", ""]
)
def test_other_text_stays_text(read, text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (zipped("[Content_Types].xml", ""), "a spreadsheet"),
        (zipped("model/data.pkl", ""), "a PyTorch file"),
        (zipped("maze.txt", ""), "a zip archive"),
        (gzip.compress(b"S.G"), "a compressed file"),
        (b"\x89PNG\r\n", "a picture"),
        (b"\x01\x02\x03\x04\x00", "binary data"),
        ("version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        ("\n<!DOCTYPE html>", "a web page"),
        ("# my loop\nimport numpy as np\n", "Python code"),
        ('{"cells": [{"cell_type": "code"}]}', "a notebook"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_called_what_it_is(read, content, kind):
    with pytest.raises(InputError, match=re.escape(kind)):
        read(content)


SAVED = st.sampled_from(
    [pickle.dumps({(0, 1): TABLE, 2: [np.float64(1)]}, protocol) for protocol in (0, 2, 5)]
    + [zipped("q.npy", pickle.dumps(TABLE))]
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(SAVED, st.integers(0, 300), st.binary(max_size=2))
def test_a_damaged_file_is_read_or_refused(read, saved, at, put):
    with contextlib.suppress(InputError):
        read(saved[:at] + put + saved[at + 1 :])  # any other exception fails the test
