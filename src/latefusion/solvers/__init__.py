"""Plain array functions: the mathematics under the estimators."""
