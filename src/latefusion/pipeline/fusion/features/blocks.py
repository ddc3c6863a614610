"""The input that every feature-fusion method takes: one block of features for each view."""

from latefusion.arrays import Array, Ints
from latefusion.errors import InputError
from latefusion.pipeline.classifiers.svm import check_split


def check_blocks(train_blocks: list[Array], labels: Ints, test_blocks: list[Array], n_classes: int) -> None:
    if not train_blocks or len(train_blocks) != len(test_blocks):
        raise InputError(
            f"Each view needs a training block and a test block, but there are {len(train_blocks)} "
            f"and {len(test_blocks)}."
        )
    if len({len(block) for block in test_blocks}) > 1:
        raise InputError("The test blocks differ in length. Give each view one row for every test item.")
    for position, (train, test) in enumerate(zip(train_blocks, test_blocks, strict=True)):
        try:
            check_split(train, labels, test, n_classes)
        except InputError as error:
            raise InputError(f"View {position}: {error}") from None
