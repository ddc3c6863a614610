"""What an iterative fit has to tell the user."""

import warnings
from typing import Any

from latefusion.errors import model_title, warn

MOST_NAMED = 8
# For each defect: what the model does, what the fit did about it, and the cure.
DEFECTS = {
    "constant": "always the same class. Such a model gets almost no weight. Check it, or leave it out",
    "labels": "bare labels among other models' scores. They count as votes. Pass scores if there are any",
    "rounded": "rounded probabilities. A zero counts as small, not as impossible. Save more decimals",
    "clipped": "clipped scores: many lie at one extreme value. Its size is not taken at face value. "
    "Pass the scores unclipped, or as probabilities",
    "missing class": "nothing to a class that other models predict. The others decide on that class. "
    "Check for a lost column or a misspelt class",
    "inverted": "scores that fall where the others' rise. They are read upside down. Check their sign",
}


def warn_of_defects(defects: dict[str, Any], names: tuple[str, ...] | None) -> None:
    """One warning for each kind of defect, which names the models that have it."""
    for kind, models in defects.items():
        if len(models):
            titles = [model_title(model, names) for model in models[:MOST_NAMED]]
            titles += [f"{len(models) - MOST_NAMED:,} more"] * (len(models) > MOST_NAMED)
            who = f"{', '.join(titles[:-1])} and {titles[-1]} give" if titles[1:] else f"{titles[0]} gives"
            warn(f"{who} {DEFECTS[kind]}.")


def warn_unless_converged(
    converged: bool, method: str, max_iter: int, cure: str = "Raise max_iter or tol."
) -> None:
    if not converged:
        from sklearn.exceptions import ConvergenceWarning

        message = f"{method} did not converge in {max_iter} rounds. {cure}"
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
