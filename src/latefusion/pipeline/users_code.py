"""Importing a module that the config names: a user's method, classifier or descriptor."""

import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import ModuleType

from latefusion.errors import InputError


def users_module(module: str) -> ModuleType:
    """A module in the working folder, or else an installed one."""
    folder = str(Path.cwd())
    if module.endswith(".py") and ("/" in module or Path(module).is_file()):
        raise InputError(f"{module} is a file's path. Name its module: ideas.fusion for ideas/fusion.py.")
    sys.path.insert(0, folder)
    try:
        return import_module(module)
    except (Exception, SystemExit) as error:  # a script may read the command line as it is imported
        raise InputError(_import_failure(module, folder, error)) from None
    finally:
        # Last from now on, so that the folder's other files hide no library.
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)


def _import_failure(module: str, folder: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        file = module.removesuffix(".py").replace(".", "/")
        return (
            f"There is no module {module}. Put {file}.py in the working folder, {folder}, or install it, "
            "and name it without .py, as in my_fusion:Median."
        )
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    place = f" at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
    return f"Importing {module} failed{place}. {type(error).__name__}: {error}"
