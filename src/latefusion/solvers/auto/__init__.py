"""Learning whom to trust: `auto` and `stacking`, and the published models of a crowd that they rival."""
