"""From scores to fused labels, and from those to measurements."""
