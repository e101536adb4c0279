"""What the watcher tells qtui. A message is a pickled tuple of plain values, led by its kind."""

SITE = "site"  # number, Site.described()
CELLS = "cells"  # [(table, path)], numbered on from those sent before
GROUPS = "groups"  # [(table, cells, trait)], likewise
LABELS = "labels"  # [value], likewise
ROWS = "rows"  # stream, width, the bytes of 64-bit floats
FACT = "fact"  # name, subject, value

# Streams. Each row begins with the clock, which ticks at each update, step and reset.
UPDATES = "updates"  # (UPDATES, site, *shape): table, cell, before, after, last row read, numbers…
ALSO = "also"  # (ALSO,): a further cell that it wrote, before, after, 1 if by the same assignment
SIGHTS = "sights"  # (SIGHTS,): cell, value, when a cell is first seen
STEPS = "steps"  # (STEPS, site, arguments, results): environment, arguments…, results…
RESETS = "resets"  # (RESETS,): environment, observation

# A shape lists a formula's terms, each before its parts: a site's number, or NUMBER for a value
# of unknown origin. The count of a sum's parts follows it. Each term has its value among the
# row's numbers; a cell's is followed by the cell, and a group's by the group and its bound.
NUMBER = -1
GROUP = -2  # before the site of a max, mean or the like that was taken over cells

# A group's traits.
PLAIN, WHOLE, MISSING, DERIVED = "", "the whole table", "not in the table", "changed first"

LABEL = 2.0**50  # in a step's row, LABEL + n stands for the nth label

# Facts.
TABLE = "table"  # of a table: its name in the source, and the type of its values
SCANNED = "scanned"  # of a table: (max or the like, group)
ALIASED = "aliased"  # of a table: the paths of two rows that are one object
NAMED = "named"  # of a site: the numbers in scope that are named like a discount
WORLD = "world"  # of an environment: Gymnasium's id, arguments and step limit
FLAGS = "flags"  # of a step's site: which of its results are bools
SHUFFLED = "shuffled"  # of a table: the site of a call that reorders one of its rows in place
LOST = "lost"  # of a store's site: the error that kept an update from being read
ENDED = "ended"  # of the script: how, and the error if there was one
FULL = "full"  # of the script: the limit that ended the watching

FINISHED, STOPPED, INTERRUPTED, CRASHED = "finished", "stopped", "interrupted", "crashed"
