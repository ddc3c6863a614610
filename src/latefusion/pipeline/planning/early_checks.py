"""What a run checks before its first job, so that a small disk or an unusable GPU shows at once."""

import shutil
import subprocess
import sys
from pathlib import Path

from latefusion.errors import InputError

# In a process of its own, since this one would hold on to PyTorch's memory for the whole run.
TRY_DEVICE = """
import sys
from latefusion.errors import InputError
from latefusion.pipeline.views.device import choose_device
try:
    choose_device(sys.argv[1], sys.argv[2] == "True")
except InputError as error:
    sys.exit(str(error))
"""


def check_device(wanted: str, required: bool) -> list[str]:
    """Refuse a GPU that is asked for and does not work. Gives warnings."""
    if wanted == "cpu" or (wanted == "auto" and not required and not shutil.which("nvidia-smi")):
        return []
    command = [sys.executable, "-W", "ignore", "-c", TRY_DEVICE, wanted, str(required)]
    trial = subprocess.run(command, capture_output=True, text=True)
    message = trial.stderr.strip().splitlines()[-1:]
    # With an environment for each job, this one need not have PyTorch.
    if "ModuleNotFoundError" in trial.stderr:
        return []
    if trial.returncode:
        raise InputError("".join(message) or "PyTorch crashed when it tried the GPU. Use `device: cpu`.")
    return message


def check_disk(results_dir: Path, needed: float) -> None:
    cache = (results_dir / "cache").resolve()
    free = shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free
    if needed > free:
        raise InputError(
            f"This run writes at least {needed / 1e9:.1f} GB to {cache}, and {free / 1e9:.1f} GB are free. "
            "Free some space, set results_dir to a folder on a larger disk, or run fewer datasets with "
            "--config datasets=NAME. To start anyway, add --no-hooks."
        )
