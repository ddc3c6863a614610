"""What the arrays of a .npy, .npz or .mat file hold."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from latefusion.arrays import Array
from latefusion.errors import InputError
from latefusion.inputs.headings import PART_HEADINGS, kind_of, plain
from latefusion.inputs.predictions import row_chunks
from latefusion.inputs.rules import Ambiguous, has_fractions, sums_to_one
from latefusion.io.formats.arrays import ArrayFile
from latefusion.io.formats.arrow import from_numpy
from latefusion.io.formats.cells import as_texts, is_number, spelling_key
from latefusion.io.messages import check_size, listed, quoted
from latefusion.io.roles.keys import MOST_READINGS
from latefusion.io.roles.source import Context, LabelCoder, Model, Scores, Source, checked_scores
from latefusion.io.roles.values import check_not_counts, check_not_transposed, layout_of_columns

NAMES = ("models", "classes", "ids")


def read_arrays(file: ArrayFile, context: Context, *, as_truth: bool = False) -> Source:
    """Arrays `scores` or `labels`, in which -1 is no vote, and optionally `truth` and those of NAMES."""
    path, options, held = file.path, context.options, file.names
    truths = [name for name in held if name == options.truth_column or kind_of(name) == "truth"]
    truth = options.truth_column if options.truth_column in held else next(iter(truths), None)
    splitting = [key for key in held if plain(key) in (*PART_HEADINGS, "fold") or kind_of(key) == "group"]
    aside = [*splitting, *(key for key in held if key in options.ignore)]
    data = [name for name in held if name not in (*NAMES, *aside, *truths)]
    stated = [name for name in ([truth] if as_truth else options.label_column) if name and name in held]
    name = file.only(stated[:1] or (data if as_truth else _predictions_among(file, data, truths)))
    array, extras = file.load(name), {key: file.load(key) for key in NAMES if key in held}
    if options.layout == "models-first" and array.ndim > 1 and not as_truth:
        array = np.asarray(array).swapaxes(0, 1)
    layout = _layout(path, array, context, name, as_truth, [*extras, *truths])
    width = 1 if array.ndim == 1 or (array.ndim == 2 and layout == "scores") else array.shape[1]
    check_size(path, "columns", max(array.shape[1:], default=1), "Put the items on the first axis.")

    def listed_in(key: str, count: int) -> list[str]:
        if key in extras and extras[key].shape != (count,):
            raise InputError(f"{path}: {key!r} has shape {extras[key].shape}, but must name {count:,}.")
        return as_texts(from_numpy(extras[key])).to_pylist() if key in extras else []

    def place(item: int, *rest: int) -> str:
        return f"{path}, index {[item, *rest][: array.ndim]}"

    given = [] if as_truth else listed_in("models", width)
    names: list[str | None] = [*given] or [str(at) if width > 1 else None for at in range(width)]
    from_one = file.kind == "matlab" and _counts_from_one(file, truths)
    models: list[Model] = []
    if layout == "labels":
        classes = listed_in("classes", extras["classes"].size) if "classes" in extras else []
        coded = name and (name == "labels" or as_truth) and not _are_signs(array, classes, context)
        coder = LabelCoder(path, [*options.missing, "-1"] if coded else options.missing)
        for rows in row_chunks(len(array), width, 1 << 22):
            cells, length = from_numpy(np.asarray(array[rows]).ravel("F")), rows.stop - rows.start
            coder.add([cells.slice(at * length, length) for at in range(width)])
        called = _named_positions(list(coder.positions), classes, from_one)
        for labels in coder.finish(names, place):
            labels.spellings = [called.get(text, text) for text in labels.spellings]
            models.append(labels)
    else:
        n_columns = array[0].size // width
        classes = listed_in("classes", max(n_columns, 2))
        classes = classes or [str(at + 1) for at in range(n_columns if from_one and n_columns > 1 else 0)]
        whole_rows = not as_truth and options.task != "multilabel"

        def blocks() -> Iterator[Array]:
            for rows in row_chunks(len(array), array[0].size):

                def cell(row: int, column: int, start: int = rows.start) -> str:
                    item, model = divmod(row, width)
                    return place(start + item, *((model, column) if array.ndim == 3 else (model + column,)))

                scores = np.asarray(array[rows]).reshape(-1, n_columns)
                scores = checked_scores(scores, options.missing, cell, whole_rows=whole_rows)
                yield scores.reshape(-1, width, n_columns)

        if options.missing or array.ndim < 3:
            stored = context.scratch.gather(blocks())
        else:  # checked, but not copied
            stored = array
            deque(blocks(), maxlen=0)
        models = [Scores(own, classes, stored, path, (at,)) for at, own in enumerate(names)]
    ids = None
    if "ids" in extras and not options.no_id:
        ids = pa.chunked_array([from_numpy(np.array(listed_in("ids", len(array)), object))])
    kind = "labels" if layout == "labels" else "scores"
    origin = f"{kind} of shape {array.shape}" + (f" in array {quoted(name)}" if name else "")
    source = Source(path, len(array), ids, place, models, origin, tuple(held))
    source.truth_name = None if file.member else truth
    beside = {key: file.load(key) for key in aside if as_truth}
    source.others = {key: from_numpy(own) for key, own in beside.items() if own.shape == (len(array),)}
    return source


def _predictions_among(file: ArrayFile, data: list[str], truths: list[str]) -> list[str]:
    """One column of `labels`, beside an array such as `logits`, is more likely the truth."""
    if "scores" in data or "labels" not in data or file.member:
        return ["scores"] if "scores" in data else data
    rivals = [name for name in data if kind_of(name) in (None, "score", "prediction")]
    if rivals and not truths and file.load("labels").ndim == 1:
        raise Ambiguous(
            f"{file.path} has {listed(rivals)} beside 'labels', which may be the true labels.",
            [{"label_column": [name]} for name in [*rivals[:MOST_READINGS], "labels"]],
        )
    return ["labels"]


def _layout(path: str, array: Array, context: Context, name: str, as_truth: bool, beside: list[str]) -> str:
    """`beside` are the file's other arrays, which settle what the axes are."""
    named = "models" in beside
    options, numeric = context.options, array.dtype.kind not in "US"
    multilabel = options.task == "multilabel"
    shapes = {(False, False): (1, 2, 3), (False, True): (2, 3), (True, False): (1, 2), (True, True): (2,)}
    said_scores = not as_truth and (name == "scores" or options.layout in ("scores", "binary"))
    scored = multilabel or array.ndim == 3 or said_scores
    if array.ndim not in shapes[as_truth, multilabel] or (scored and not numeric):
        raise InputError(
            f"{path} holds {array.dtype} of shape {array.shape}. Save labels as (items,) or (items, models), "
            "and scores as numbers: (items,), (items, classes) or (items, models, classes)."
        )
    if as_truth and not multilabel:
        if array.size != len(array):
            raise InputError(f"{path} has shape {array.shape}, but the truth is one label for each item.")
        return "labels"
    settled = options.layout or context.fitted or set(beside) - {"classes"}
    if array.ndim == 3 and array.shape[1] > len(array) and not settled:
        raise Ambiguous(
            f"{path} has shape {array.shape}: more models than items, unless the models come first.",
            [{"layout": "models-first"}, {"layout": "scores"}],
        )
    if multilabel or array.ndim == 3:
        return "scores"
    if options.layout in ("labels", "scores", "binary"):
        return options.layout
    if array.ndim == 2 and not (name or options.layout or context.several_files or context.fitted):
        as_it_lies = "binary" if numeric and has_fractions(array[:64]) else "labels"
        check_not_transposed(path, len(array), array.shape[1], as_it_lies)
    if not numeric or name == "labels":
        return "labels"
    top = np.asarray(array[:1000], np.float64).reshape(-1, array[0].size)
    fractional = array.dtype.kind == "f" and any(
        has_fractions(array[rows]) for rows in row_chunks(len(array), top.shape[1])
    )
    if top.shape[1] > 1 and sums_to_one(top) and (fractional or scored or context.several_files):
        return "scores"
    if options.task == "ordinal" or not (fractional or scored or options.score_type):
        if not context.fitted:
            check_not_counts(path, top)
        return "labels"
    if top.shape[1] == 1 or (context.several_files and not named):
        return "scores"
    return "binary" if named else layout_of_columns(path, top, context)


def _are_signs(labels: Array, classes: list[str], context: Context) -> bool:
    """Whether -1 is a class. Taken for no vote, it would leave labels of -1 and 1 with only one."""
    known = [*classes, *(context.options.classes or ()), *(context.fitted.classes if context.fitted else ())]
    if known or context.several_files or labels.dtype.kind not in "if":
        return "-1" in map(str, known)
    return all((np.abs(part) == 1).all() for part in (labels[:64], labels))


def _counts_from_one(file: ArrayFile, truths: list[str]) -> bool:
    """As MATLAB does, if its labels never use 0."""
    numbered = [file.load(name) for name in file.names if name == "labels" or name in truths]
    from_one = [own.dtype.kind in "iuf" and (own != 0).all() and (own > 1).any() for own in numbered]
    return bool(from_one) and all(from_one)


def _named_positions(spellings: list[str], classes: list[str], from_one: bool) -> dict[str, str]:
    """Each label's name, if all are positions in the file's `classes`."""
    from_one = from_one and not any(map(is_number, classes))
    positions = {str(at): name for at, name in enumerate(classes, int(from_one))}
    if set(spellings) <= set(classes) or not set(map(spelling_key, spellings)) <= positions.keys():
        return {}
    return {text: positions[spelling_key(text)] for text in spellings}
