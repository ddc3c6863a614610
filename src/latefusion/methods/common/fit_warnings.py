"""What an iterative fit has to tell the user."""

import warnings


def warn_unless_converged(
    converged: bool, method: str, max_iter: int, cure: str = "Raise max_iter or tol."
) -> None:
    if not converged:
        from sklearn.exceptions import ConvergenceWarning

        message = f"{method} did not converge in {max_iter} rounds. {cure}"
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
