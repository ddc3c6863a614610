"""The one validated input type, and the checks and warnings on the way to it."""

# Here, so that the command line can list them without importing NumPy.
SCORE_TYPES = ("probability", "percent", "logit", "log-probability", "loss")
