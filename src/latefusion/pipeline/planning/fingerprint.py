"""A digest of the code behind a job. Passed through `params`, it makes an edit rerun the right jobs."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import latefusion

PACKAGE = Path(latefusion.__file__).parent

# These cannot change a result, or only list other modules: a new line in a table must not rerun the rest.
NEUTRAL = frozenset(
    {
        "atomic",
        "errors",
        "inputs.input_warnings",
        "inputs.misreadings",
        "io.limits",
        "io.messages",
        "methods.table",
        "pipeline.datasets.archives",
        "pipeline.datasets.table",
        "pipeline.datasets.download",
        "pipeline.planning.report_contents",
        "pipeline.job",
        "pipeline.planning.method_settings",
        "pipeline.datasets.host_status",
        "pipeline.planning.plan",
        "pipeline.store",
        "methods.common.model_files",
    }
)


@cache
def fingerprint(*modules: str) -> str:
    """A digest of the modules, and of all that they import from the package, less comments and docstrings."""
    found: set[str] = set()
    pending = [module.removeprefix("latefusion.") for module in modules]
    while pending:
        module = pending.pop()
        if module not in found:
            found.add(module)
            pending.extend(_imports(module) - NEUTRAL)
    return hashlib.sha256("".join(_digest(module) for module in sorted(found)).encode()).hexdigest()[:16]


def keyword_options(module: str, name: str) -> list[str]:
    """The keyword-only arguments of a function or class, read without the second that an import takes."""
    node: ast.AST = _tree(module.removeprefix("latefusion."))
    for wanted in (name, "__init__"):
        named = (child for child in ast.iter_child_nodes(node) if getattr(child, "name", None) == wanted)
        node = next(named, node)
        if isinstance(node, ast.FunctionDef):
            return [argument.arg for argument in node.args.kwonlyargs]
    return []


def _source(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _tree(module: str) -> ast.Module:
    path = _source(module)
    return ast.parse(path.read_bytes(), path)


@cache
def _digest(module: str) -> str:
    tree = _tree(module)
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    # Source text, because the dump of a tree differs from one Python version to the next.
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()


@cache
def _imports(module: str) -> frozenset[str]:
    """What importing `module` runs: its own imports, and the `__init__.py` of the package that holds it."""
    full_name = f"latefusion.{module}"
    parent = full_name.rpartition(".")[0]
    names = [parent]
    for node in _statements(_tree(module)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = full_name if _source(module).name == "__init__.py" else parent
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    inside = (name.removeprefix("latefusion.") for name in names if name.startswith("latefusion."))
    # The top package imports lazily, so each of its names stands for its own module alone.
    homes = (latefusion.HOMES.get(name, name) for name in inside)
    return frozenset(home for home in homes if _is_module(home))


def _is_module(module: str) -> bool:
    # By the folder's listing: where file names ignore case, the class `HCMF` would pass for hcmf.py.
    path = _source(module)
    return path.is_file() and path in path.parent.iterdir()


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)
