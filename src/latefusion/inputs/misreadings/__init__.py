"""The one check of a reading for sense, for files and for Python alike.

Each sign is a pattern that real predictions seldom show, and that a common mistake always does. The
caller words the cures. A sample of the items is enough, so the check costs the same at any size.
"""
