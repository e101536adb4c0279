"""Has it converged? How near a run is to the exact answer, and what holds it back."""
