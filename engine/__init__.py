"""Worlds, learning and runs. Nothing here knows about a screen."""
