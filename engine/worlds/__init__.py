"""Worlds as transition tables, and the ways to describe one."""
