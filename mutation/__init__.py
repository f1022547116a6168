"""`make mutants`: puts faults into the code that the claims are about, for `onps verify` to find."""
