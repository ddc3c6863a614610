"""Splits, and one classifier for each view."""
