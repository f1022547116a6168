"""Inclusion of languages by antichains: `kernel` is the search, and `driver` runs it."""
