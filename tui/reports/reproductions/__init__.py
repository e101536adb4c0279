"""What `qtui reproduce` shows: each module has the `lines` and the `pictures` of an experiment."""
