"""Recording, reading and checking a user's own training log.

A log's values are adopted as they stand, so the table at any row is a look-up (`history`) and
rows can be judged in bulk, in any order (`terms`). `inference` works out what the loop meant,
`causes` names the mistake, `findings` looks at behaviour, and `verdict` joins them.
"""
