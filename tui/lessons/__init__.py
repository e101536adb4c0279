"""Guided lessons: data files that drive the real engine. See docs/reference/lessons.md."""

from pathlib import Path

# A file's number gives its place in the list.
LESSONS = {
    path.stem.partition("-")[2]: path for path in sorted(Path(__file__).parent.glob("*.toml"))
}
