"""Experiments that each end in one measurement."""
