"""The one measure of how far models agree."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.sparse on first use, which a fit on scores never makes

from latefusion.arrays import Floats, Ints
from latefusion.inputs.predictions import Predictions

CROWDED_SHARE = 1 / 16  # of the models. Rows with more are quicker to multiply as a dense table.


@dataclass(frozen=True)
class Agreement:
    """(k, k) tables, for each two of k models."""

    shared: Floats  # the items that both labelled
    alike: Floats  # those on which they gave the same label
    chance: Floats  # the share on which they would, if each drew its labels at random

    @property
    def share(self) -> Floats:
        """NaN where two models have no item in common."""
        return np.divide(
            self.alike, self.shared, out=np.full(self.shared.shape, np.nan), where=self.shared > 0
        )

    @property
    def kappa(self) -> Floats:
        """Cohen's, and 0 where nothing is shared or chance explains all."""
        return (self.alike - self.chance * self.shared) / np.maximum((1 - self.chance) * self.shared, 1e-9)


def measure_agreement(batch: Predictions, models: Ints) -> Agreement:
    """Among `models`, of which there may be a few thousand. The cost follows the votes."""
    item, model, voted = batch.cast_votes()
    column = np.full(batch.n_models, -1)
    column[models] = np.arange(len(models))
    item, model, voted = (part[column[model] >= 0] for part in (item, column[model], voted))
    answer = np.unique(item.astype(np.int64) * batch.n_classes + voted, return_inverse=True)[1]
    weights = 1 / np.bincount(model, minlength=len(models))[model]
    habits = scipy.sparse.csr_array((weights, (model, voted)), shape=(len(models), batch.n_classes))
    shared, alike = (_in_same_row(rows, model, len(models)) for rows in (item, answer))
    return Agreement(shared, alike, (habits @ habits.T).toarray())


def _in_same_row(rows: Ints, models: Ints, n_models: int) -> Floats:
    shape = (rows.max(initial=0) + 1, n_models)
    members = scipy.sparse.csr_array((np.ones(len(rows), np.float32), (rows, models)), shape=shape)
    crowded = np.diff(members.indptr) > CROWDED_SHARE * n_models
    thin, thick = members[~crowded], members[crowded].toarray()
    return ((thin.T @ thin).toarray() + thick.T @ thick).astype(np.float64)
