"""The main screen. keys.py binds keys to named actions; each group of those has its own file."""
