from pathlib import Path

import pytest

from qtui.engine.worlds.load import load_world
from qtui.tui.session.typed import quoted, split, typed_entry


@pytest.mark.parametrize(
    ("text", "entry"),
    [("(2,1)", (25, None)), ("2, 1", (25, None)), ("(2, 1) down", (25, 2)), ("25 1", (25, 1))],
)
def test_an_entry_as_people_type_it(text, entry):
    assert typed_entry(load_world("cliff"), text) == entry


def test_names_may_hold_spaces(hostile):
    world = load_world(hostile)
    state, action = typed_entry(world, "상태 하나 [b]stay")
    assert (world.state_name(state), world.action_names[action]) == ("상태 하나", "[b]stay")


@pytest.mark.parametrize(
    ("separator", "text", "words"),
    [
        ("\\", r"maps\rooms.txt init=..\q.csv", [r"maps\rooms.txt", r"init=..\q.csv"]),
        ("\\", r'"\\lab\my maps\#1.txt" a#b', [r"\\lab\my maps\#1.txt", "a#b"]),
        ("/", r"my\ rooms.txt 'a b'", ["my rooms.txt", "a b"]),
    ],
)
def test_a_backslash_is_part_of_a_path_on_windows(monkeypatch, separator, text, words):
    with monkeypatch.context() as patch:
        patch.setattr("os.sep", separator)
        found = split(text)
    assert found == words


def test_a_name_is_quoted_as_the_users_shell_needs(monkeypatch):
    path = Path("my run.qtui")
    assert quoted(path) == "'my run.qtui'"
    with monkeypatch.context() as patch:
        patch.setattr("os.sep", "\\")
        on_windows = quoted(path)
    assert on_windows == '"my run.qtui"'
