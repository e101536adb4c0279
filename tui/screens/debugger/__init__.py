"""The main screen: its panes, its keys and commands, and its modes."""
