"""From a download or a local copy to a manifest: one module a dataset, named in `table`."""
