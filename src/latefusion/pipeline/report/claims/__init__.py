"""The papers' claims, each with a function that judges it on a suite's results."""
