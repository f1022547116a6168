"""Oracles and strategies that the tests share."""
