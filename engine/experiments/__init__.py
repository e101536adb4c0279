"""Many runs at once: comparisons over seeds, and the experiments of the sources."""
