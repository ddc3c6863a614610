"""The one validated input type, and the checks and warnings on the way to it."""
