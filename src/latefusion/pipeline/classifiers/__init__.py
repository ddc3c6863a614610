"""Splits, and one LIBLINEAR SVM for each view."""
