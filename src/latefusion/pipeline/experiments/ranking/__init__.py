"""The experiment of the RLF poster: kernel SVMs on each view, fused, and scored by average precision."""
