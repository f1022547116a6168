"""The constructions and searches behind `onps.automata.operations`. The algebra uses them too."""
