"""Metrics, intervals and paired tests, for the command line and the workflow alike."""
