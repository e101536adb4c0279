"""`make bench`, or `make bench ARGS="peers stepping"` for some sections. Needs Linux.

Speeds differ between machines and between runs, so compare figures only within one run.
"""

import sys
import tempfile

import classroom
import features
import first_use
import learning
import reading
import screen
import solving
import studies
import watching

SECTIONS = {
    # These two come first: a command's peak memory includes that of this process.
    "commands": features.short_commands,
    "solving": solving.hard_worlds,
    "frames": screen.first_frames,
    "stepping": screen.stepping,
    "dialogs": screen.dialogs,
    "running": screen.running,
    "pausing": screen.pausing,
    "first-use": first_use.cold_and_warm,
    "compiling": first_use.whether_to_compile,
    "lessons": first_use.lessons,
    "peers": lambda folder: learning.against_peers(),
    "methods": lambda folder: learning.every_method(),
    "growth": features.growth,
    "files": reading.files,
    "scipy": solving.against_scipy,
    "watching": watching.slowdown,
    "notebook": classroom.notebook,
    "marking": classroom.marking,
    "cores": features.cores,
    "short-runs": studies.short_runs,
    "own-start": studies.own_start,
    "reproductions": studies.reproductions,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"no section {unknown.pop()!r}. Choose from: {', '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name](folder)
