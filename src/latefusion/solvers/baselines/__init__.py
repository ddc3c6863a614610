"""The solvers of the papers' baselines, and of the published rivals of `auto` and `stacking`."""
