"""The base of methods that solve one problem over all items, and so cannot label new ones."""

import hashlib
from collections.abc import Iterator

from latefusion.arrays import Floats
from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.table import method_of


class TransductiveMethod(FusionMethod):
    """A subclass's `_fit` ends by passing its fused scores to `_keep`."""

    fused_: Floats
    items_digest_: str

    def _keep(self, batch: Predictions, fused: Floats) -> None:
        self.fused_, self.items_digest_ = fused, items_digest(batch)

    def _check_same_items(self, batch: Predictions) -> None:
        if items_digest(batch) != self.items_digest_:
            raise InputError(
                f"{method_of(self).name} cannot label new items: it answers only for those it was fitted "
                "on. Call fit_predict on all the items together, or use auto or hcmf."
            )

    def _fused_chunks(self, batch: Predictions) -> Iterator[tuple[slice, Predictions, Floats]]:
        self._check_same_items(batch)
        for rows, chunk in batch.chunks():
            yield rows, chunk, self.fused_[rows].copy()


def items_digest(batch: Predictions) -> str:
    digest = hashlib.sha256()
    for _, chunk in batch.chunks():
        digest.update(
            chunk.scores("<f8").tobytes() if chunk.has_scores else chunk.votes.astype("<i4").tobytes()
        )
    return digest.hexdigest()
