"""HCMF's two solvers."""
