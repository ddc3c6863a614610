"""Where the shipped workflow is: in a wheel's package, or at the top of the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
IN_WHEEL = (PACKAGE / "shipped" / "Snakefile").is_file()
ROOT = PACKAGE / "shipped" if IN_WHEEL else PACKAGE.parents[1]
