"""How a kernel becomes native code, and how a later process loads that code without Numba."""
