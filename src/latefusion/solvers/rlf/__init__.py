"""The solvers of RLF and GRLF."""
