"""Exact answers, by dynamic programming on the transition table."""
