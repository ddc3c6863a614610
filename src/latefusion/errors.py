"""The error and the warning that users meet."""

import sys
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from difflib import get_close_matches

# What reading a damaged .npz, or one of another kind, can raise.
DAMAGE = (
    ValueError, KeyError, TypeError, AttributeError, EOFError, OSError, RuntimeError, SyntaxError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


class InputError(ValueError):
    """Bad input. The message names the place and the cure, and needs no traceback. It is a `ValueError`.

    Examples
    --------
    >>> from latefusion import fuse
    >>> try:
    ...     fuse([[None, None]])
    ... except InputError as error:
    ...     print(error)
    Every vote is missing, so there is nothing to fuse.
    """


class FusionWarning(UserWarning):
    """Something that is worth knowing, though the answer stands.

    Examples
    --------
    >>> import warnings
    >>> from latefusion import fuse
    >>> with warnings.catch_warnings(record=True, action="always", category=FusionWarning) as caught:
    ...     labels = fuse({"svm": ["cat"], "net": ["cat"], "truth": ["dog"]}, "vote")
    >>> print(caught[0].message)
    Left out for its name: 'truth'. Rename it to fuse it.
    """


def warn(message: str, category: type[Warning] = FusionWarning) -> None:
    """A warning that points at the first caller outside the library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("latefusion."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_unless_converged(
    converged: bool, method: str, max_iter: int, cure: str = "Raise max_iter or tol."
) -> None:
    if not converged:
        from sklearn.exceptions import ConvergenceWarning

        warn(f"{method} did not converge in {max_iter} rounds. {cure}", ConvergenceWarning)


def unknown_name(what: str, name: object, valid: Iterable[object]) -> str:
    """The message for a misspelt name, with the nearest valid one if any is near."""
    names = sorted(map(str, valid))
    typed, spellings = str(name).lower(), {name.lower(): name for name in names}
    begun = [spelling for spelling in spellings if len(typed) >= 3 and spelling.startswith(typed)]
    nearest = get_close_matches(typed, spellings, n=1, cutoff=0.65) or begun
    hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    listing = f" Valid: {', '.join(names)}." if 0 < len(names) <= 24 else ""
    return f"Unknown {what} {name!r}.{hint}{listing}"


def model_title(index: int, names: tuple[str, ...] | None) -> str:
    return f"Model {index}" if names is None else f"Model {names[index]!r}"
