"""What the workflow's jobs call. Internal, and needs the `pipeline` extra."""
