"""A user's own rule or exploration, from a Python file. docs/own-rules.md says what it holds."""
