"""One judge and one diagnosis, for a user's log and for their watched script alike.

`judge` compares each value written with the textbook's `Working`. For a script, `scripts` reads
that from the code; for a log, `inference` works it out, or says that it cannot. A `Verdict` adds
the `diagnosis`: why right updates may still learn nothing.
"""
