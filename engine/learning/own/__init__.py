"""A user's own rule, exploration or start. docs/own-rules.md says what the user writes."""
