"""What the user is looking at and can do to it, apart from any widget."""
