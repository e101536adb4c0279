"""Exercises on paper, and their key."""
