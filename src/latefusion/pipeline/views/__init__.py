"""Views: the features of a dataset's items, from networks, descriptors or precomputed matrices."""
