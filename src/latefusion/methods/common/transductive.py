"""The base of methods that solve one problem over all items, and so cannot label new ones."""

import hashlib
from typing import Any

from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.table import name_of


class TransductiveMethod(FusionMethod):
    """`_fit` and `_fuse` get the same items, all at once. Any others are refused."""

    labels_new_items = False

    items_digest_: str

    def _prepare(self, batch: Predictions, *arguments: Any) -> tuple[Predictions, dict[str, Any]]:
        self.items_digest_ = items_digest(batch)
        return super()._prepare(batch, *arguments)

    def _read(self, predictions: Any) -> tuple[Predictions, Predictions]:
        batch, whole = super()._read(predictions)
        if items_digest(batch) != self.items_digest_:
            raise InputError(
                f"{name_of(type(self))} cannot label new items: it answers only for those it was fitted "
                "on. Call fit_predict on all the items together, or use auto or hcmf."
            )
        return batch, whole


def items_digest(batch: Predictions) -> str:
    digest = hashlib.sha256()
    for _, chunk in batch.chunks():
        digest.update(
            chunk.scores("<f8").tobytes() if chunk.has_scores else chunk.votes.astype("<i4").tobytes()
        )
    return digest.hexdigest()
