"""Views: the features of a dataset's items, from networks, descriptors, columns or precomputed matrices."""
