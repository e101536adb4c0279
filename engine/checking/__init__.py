"""Recording, reading and checking a user's own training log.

A log's values are adopted as they stand, so the table at any row is a look-up (`table_history`)
and rows can be judged in bulk, in any order (`terms`). Start at `check`: `inference` works out
what the loop meant, `causes` names the mistake, and `findings` looks at behaviour.
"""
