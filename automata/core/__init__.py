"""What everything else is a client of: automata, their array form, the step and the search."""
