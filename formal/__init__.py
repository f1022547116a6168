"""The objects of the theory: events, registers, orbits, the ONPS, information and risk."""
