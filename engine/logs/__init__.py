"""What a user's training loop did: recording it, reading it, and holding it as a `Log`."""
