"""The panes: each turns a scene into lines for a given size."""
