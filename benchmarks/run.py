"""`make bench`, or `make bench ARGS="peers stepping"` for some sections. Needs Linux.

Speeds differ between machines and between runs, so compare figures only within one run.
"""

import sys
import tempfile

import features
import learning
import screen

SECTIONS = {
    "commands": features.short_commands,  # first, while this process is too small to mask theirs
    "frames": screen.first_frames,
    "stepping": screen.stepping,
    "running": screen.running,
    "peers": lambda folder: learning.against_peers(),
    "methods": lambda folder: learning.every_method(),
    "growth": features.growth,
    "cores": features.cores,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"no section {unknown.pop()!r}. Choose from: {', '.join(SECTIONS)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or SECTIONS:
            SECTIONS[name](folder)
