"""The ways to run a user's code under the watcher. Each gives an `Execution` to judge.

    foreground    one script, with the user's terminal
    submissions   a class's scripts, each shut away from the terminal and from the others
    live          a cell, inside the notebook's own Python

The first two start a `process`, whose other side is `watching.running`.
"""
