"""The rows of the RLF poster's table, and its figures (Ye, Liu, Jhuo and Chang, CVPR 2012)."""

BASELINES = {
    "best_view": "Best single view",
    "kernel_average": "Kernel average",
    "simple_mkl": "SimpleMKL",
    "average_late_fusion": "Average late fusion",
}
TITLES = BASELINES | {"rlf": "RLF", "grlf": "GRLF"}

# Table 1, on Flowers 17: the mean and the deviation over three splits.
MAP = {
    "best_view": (0.749, 0.013),
    "kernel_average": (0.860, 0.017),
    "simple_mkl": (0.863, 0.021),
    "average_late_fusion": (0.869, 0.021),
    "rlf": (0.898, 0.019),
    "grlf": (0.917, 0.017),
}
# Relative gains over the best baseline, in per cent.
GAINS = {"Flowers 17": 5.5, "CCV": 6.6, "TRECVID": 10.4}
