"""Matching several files by their ids, classes and models."""
