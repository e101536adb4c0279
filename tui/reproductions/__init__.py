"""The sources' experiments: what each runs and shows, and a verdict on what its source claims."""
