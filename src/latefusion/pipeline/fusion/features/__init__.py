"""Methods that fuse features, not predictions.

Each module has a `fuse_features`, which takes one block of finite features for each view, as the SVMs see
them. An item that a view lacks is a row of zeros there.
"""
