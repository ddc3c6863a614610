"""Imports go one way, private names stay in their package, and the exports are typed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import latefusion
from latefusion.errors import unknown_name

PACKAGE = Path(latefusion.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
# Each part may import those of an earlier layer, and itself. Any other loose module is in the first.
LAYERS = {"inputs": 1, "solvers": 2, "methods": 3, "evaluation": 4, "io": 4, "api": 5}
LAYERS |= {"pipeline": 7, "cli": 8, "__main__": 9, "__init__": 9}


def part(path):
    return path.parts[0].removesuffix(".py")


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imports(tree):
    """Each name that a module imports from the library, as the pieces after `latefusion`."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name.split(".")[1:] for name in names if name.startswith("latefusion.")]


def test_imports_go_one_way():
    edges = {
        (str(path), part(path), latefusion.HOMES.get(name[0], name[0]).partition(".")[0])
        for path, tree in TREES.items()
        for name in imports(tree)
    }
    assert len(edges) > 100
    assert not [
        (path, target)
        for path, source, target in edges
        if source != target and target in LAYERS and LAYERS[target] >= LAYERS.get(source, 0)
    ]


def test_private_names_stay_in_their_package():
    defined = {}
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined.setdefault(node.name, set()).add(part(path))
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                defined.setdefault(getattr(node, "attr", None) or node.id, set()).add(part(path))
    assert defined["_fuse"] >= {"methods"}
    trespasses = []
    for path, tree in TREES.items():
        imported = [name for name in imports(tree) if is_private(name[-1])]
        trespasses += [(path, name) for name in imported if tuple(name[:-2]) != path.parts[:-1]]
        used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        trespasses += [
            (path, name)
            for name in filter(is_private, used & defined.keys())
            if part(path) not in defined[name]
        ]
    assert not trespasses


def test_every_export_is_also_imported_for_type_checkers():
    typed = {name[-1]: ".".join(name[:-1]) for name in imports(TREES[Path("__init__.py")])}
    assert typed == latefusion.HOMES
    assert sorted(typed) == sorted(latefusion.__all__)


def test_the_package_and_its_table_of_methods_load_without_scikit_learn():
    code = "import sys, latefusion.methods.table; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("typed", "hint"), [("metric", None), ("hcfm", "HCMF"), ("dawid", "dawid_skene"), ("x", None)]
)
def test_only_a_near_name_is_suggested(typed, hint):
    message = unknown_name("key", typed, ["synthetic", "HCMF", "dawid_skene"])
    assert f"Did you mean {hint!r}?" in message if hint else "Did you mean" not in message
