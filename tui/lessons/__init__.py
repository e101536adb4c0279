"""Guided lessons: data files that drive the real engine. docs/teaching.md has the format."""

from pathlib import Path

# A file's number gives its place in the list.
LESSONS = {
    path.stem.partition("-")[2]: path for path in sorted(Path(__file__).parent.glob("*.toml"))
}
