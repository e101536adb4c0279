"""From a user's script to what the judge takes.

    run it        launching, notebooks → watched
    read it       formulas, runs, steps, layout, roles → reading: each update as a weighted sum
    place it      alignment, journey → experience, transcript: the steps that were really taken
    assess it     weighing, lookahead, habits, bootstraps → bootstrapping; returns; traces; storing
    tell of it    debugging, placing, blaming, describing

Provenance says what each update was made from, and the numbers say whether that made it wrong.
A mistake is named only where a script departs from the textbook in a regular way. What is merely
unusual is left unchecked.
"""
