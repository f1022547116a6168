"""Real data: readers, fitting and scoring."""
