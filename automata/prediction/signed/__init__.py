"""Distributions whose machines have negative weights, as reduced and learned ones mostly do.

Runs can cancel here, so nothing may be asked of runs, as the grammar of the others does. All is
asked of words, through the matrix X = Σ_w M(w) over the well-matched ones.
"""
