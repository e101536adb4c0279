"""One verdict, for a user's log and for their watched script alike.

`inference` finds the `evidence` in a log, and `scripts` in a watched script. A `Verdict` words it
from the catalogue of `mistakes`, and adds the `diagnosis`: why right updates may learn nothing.
"""
