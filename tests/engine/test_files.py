import pytest

from qtui.engine.errors import InputError
from qtui.engine.files import read_text, writing


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "run.qtui"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_private_file_stays_private_when_overwritten(tmp_path):
    (path := tmp_path / "run.qtui").touch(0o600)
    with writing(path) as file:
        file.write(b"new")
    assert path.stat().st_mode & 0o777 == 0o600


def test_writing_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with writing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read it"), (b"caf\xe9", "not UTF-8"), (b"x" * 11, "larger than the limit")],
)
def test_an_unreadable_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "map.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"map.txt: {message}"):
        read_text(tmp_path / "map.txt", 10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "map.txt").write_bytes("S█\r\n.G\r\n".encode(encoding))
    assert read_text(tmp_path / "map.txt", 100) == "S█\n.G\n"
