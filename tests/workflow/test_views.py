"""Networks and a user's function on a table's columns, through the real rules."""

import numpy as np
import pandas as pd
import transformers
from view_examples import image_dataset, noise
from workflow_runs import Project

from latefusion.pipeline.store import read_arrays


def test_a_tables_columns_become_views_and_an_edited_function_reruns_its_own_alone(tmp_path):
    words = {word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog"])}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes))
    for part in (model, transformers.BertTokenizer(words)):
        part.save_pretrained(tmp_path / "my bert")
    table = {
        "Photo (côté)": ["", *image_dataset(tmp_path, noise(3, 8, 8)).paths],
        "note": ["cat", "dog dog", "", "cat"],
        "label": ["a", "a", "b", "b"],
    }
    pd.DataFrame(table).to_csv(tmp_path / "items.csv", index=False)
    function = "def describe(cells, folder):\n    return [[len(cell)] for cell in cells]\n"
    (tmp_path / "my_views.py").write_text(function)
    views = {
        "tint": {"column": "Photo (côté)", "descriptor": "colour"},
        "meaning": {"column": "note", "network": "bert"},
        "length": {"column": "note", "descriptor": "my_views:describe"},
    }
    config = {"sources": {"items": {"kind": "table", "file": "items.csv"}}, "views": views}
    project = Project(tmp_path, config | {"networks": {"bert": {"model": "hf/my bert"}}})
    targets = [f"results/cache/features/items/{view}.npz" for view in views]
    project.run(*targets)

    tint, meaning, length = (read_arrays(tmp_path / target, "features") for target in targets)
    assert np.isnan(tint["values"]).all(axis=1).tolist() == [True, False, False, False]
    assert (meaning["values"].shape, str(meaning["kind"])) == ((4, 8), "embedding")
    assert np.isnan(meaning["values"]).any(axis=1).tolist() == [False, False, True, False]
    np.testing.assert_equal(length["values"].ravel(), [3, 7, np.nan, 3])
    (tmp_path / "my_views.py").write_text(function.replace("len(cell)", "2 * len(cell)"))
    assert project.planned(*targets) == {"cache/features/items/length.npz"}
