"""The sources' experiments, each with a computed verdict on what its source claims."""
