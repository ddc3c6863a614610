"""Joining files by id and class."""
