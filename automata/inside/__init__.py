"""The least solution of the inside equations x = P(x), decided in exact or ball arithmetic."""
