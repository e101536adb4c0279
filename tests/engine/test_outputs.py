import shutil

import pytest

from qtui.engine.files import writing
from qtui.engine.outputs import Q_TABLE, SAVED_RUN, Output, may_replace


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "q.csv"


def written(path, kind):
    with writing(path, kind) as file:
        file.write(b"1,2\n")
    return path


def test_only_an_earlier_output_of_the_same_kind_may_be_replaced(path):
    assert may_replace(path, Q_TABLE)
    assert may_replace(written(path, Q_TABLE), Q_TABLE)
    assert not may_replace(path, Output("table of episodes"))


def test_an_output_that_the_user_edited_or_copied_is_theirs(path):
    copy = shutil.copy(written(path, Q_TABLE), path.with_name("best.csv"))
    path.write_bytes(b"1,3\n")
    assert not may_replace(path, Q_TABLE) and not may_replace(copy, Q_TABLE)


def test_a_saved_run_is_never_replaced_unasked(path):
    assert not may_replace(written(path, SAVED_RUN), SAVED_RUN)


def test_an_empty_file_holds_nothing_to_lose(path):
    path.touch()
    assert may_replace(path, SAVED_RUN)


def test_with_nowhere_to_keep_notes_the_file_is_written_and_the_user_is_asked(path):
    path.with_name("state").touch()
    assert written(path, Q_TABLE).read_bytes() == b"1,2\n"
    assert not may_replace(path, Q_TABLE)
