"""Starting values found by probing the world before learning."""
