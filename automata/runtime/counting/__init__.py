"""Forward and backward passes: how often the runs of some words are expected to use each arc."""
