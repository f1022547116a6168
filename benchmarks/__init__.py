"""Benchmarks beside their peers. `python -m benchmarks [SUITE...]` runs them."""
