"""The base of methods that solve one problem over all items, and so cannot label new ones."""

import hashlib

from latefusion.errors import InputError
from latefusion.inputs.predictions import Predictions
from latefusion.methods.common.base import FusionMethod
from latefusion.methods.table import method_of


class TransductiveMethod(FusionMethod):
    """A subclass's `_fit` stores the `items_digest`, and its `_fused_chunks` calls `_check_same_items`."""

    labels_new_items = False

    items_digest_: str

    def _check_same_items(self, batch: Predictions) -> None:
        if items_digest(batch) != self.items_digest_:
            raise InputError(
                f"{method_of(self).name} cannot label new items: it answers only for those it was fitted "
                "on. Call fit_predict on all the items together, or use auto or hcmf."
            )


def items_digest(batch: Predictions) -> str:
    digest = hashlib.sha256()
    for _, chunk in batch.chunks():
        digest.update(
            chunk.scores("<f8").tobytes() if chunk.has_scores else chunk.votes.astype("<i4").tobytes()
        )
    return digest.hexdigest()
