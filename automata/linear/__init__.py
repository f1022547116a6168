"""The equations x = A x + b: by elimination in any semiring, and roughly in floats."""
