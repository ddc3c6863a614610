"""Speed, memory and accuracy, measured as ratios in one run: `python -m benchmarks`."""
