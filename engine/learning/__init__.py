"""Settings, update rules, explorations, and the step that joins them."""
