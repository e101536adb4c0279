"""The panes: each turns a view into lines for a given size."""
