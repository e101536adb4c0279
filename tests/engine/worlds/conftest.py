import pytest

from qtui.engine.worlds.load import load_world


@pytest.fixture(scope="session")
def load_text(tmp_path_factory):
    """Load a world from a file with this text."""
    folder = tmp_path_factory.mktemp("worlds")

    def load(text, name="map.txt", **options):
        (folder / name).write_bytes(text.encode())
        return load_world(folder / name, **options)

    return load
