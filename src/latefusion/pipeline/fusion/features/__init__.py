"""Methods that fuse features, not predictions. Each module has a `fuse_features`."""
