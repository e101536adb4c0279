"""The main screen. Its actions are functions of it, listed in keys.py and commands.py."""
