"""Learning whom to trust: `auto`, its model of grades, and the corrections of `stacking`."""
