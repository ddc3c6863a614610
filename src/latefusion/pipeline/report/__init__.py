"""From measurements to files: the renderer, the report and the published copies."""
