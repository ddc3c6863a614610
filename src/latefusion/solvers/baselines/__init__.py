"""The solvers of the papers' baselines."""
