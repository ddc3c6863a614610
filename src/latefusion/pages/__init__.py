"""The look of every HTML page, for the command line and the workflow's report alike."""
