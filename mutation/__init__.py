"""`make mutants`: puts faults into the code behind the claims, for `onps verify` to find."""
