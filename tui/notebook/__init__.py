"""qtui in Jupyter: objects that show themselves, `qtui.debug`, and the cell magic `%%qtui`."""
