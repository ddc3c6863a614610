"""A digest of the code behind a job. As part of its recipe, it makes an edit rerun the right jobs."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

import latefusion
from latefusion.methods.table import METHODS

PACKAGE = Path(latefusion.__file__).parent

# These cannot change a result, or only list other modules: a new line in a table must not rerun the rest.
NEUTRAL = frozenset(
    {
        "atomic",
        "errors",
        "io.messages",
        "methods.table",
        "pipeline.datasets.archives",
        "pipeline.datasets.table",
        "pipeline.datasets.download",
        "pipeline.experiments",
        "pipeline.job",
        "pipeline.provenance",
        "pipeline.records",
        "pipeline.store",
        "progress",
        "solvers.threads",
        "methods.common.model_files",
    }
)
PLANNING = "pipeline.planning"  # it acts through the jobs' settings


@cache
def fingerprint(*modules: str) -> str:
    """A digest of the modules, and of all that they import from the package, less comments and docstrings."""
    return _joined(_digest(_source(PACKAGE, module)) for module in sorted(_reached(modules)))


def _reached(modules: Iterable[str]) -> set[str]:
    found: set[str] = set()
    pending = [module.removeprefix("latefusion.") for module in modules]
    while pending:
        module = pending.pop()
        if module not in found:
            found.add(module)
            pending.extend(_imports(module))
    return found


@cache
def users_fingerprint(module: str) -> str:
    """As `fingerprint`, for a user's imported module: with all that it imports, but installed libraries."""
    file = Path(sys.modules[module].__file__ or "")
    if file.suffix != ".py":
        return hashlib.sha256(file.read_bytes()).hexdigest()[:16]
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    found, ours, pending = dict[str, Path](), set[str](), [(module, root)]
    while pending:
        name, home = pending.pop()
        if name not in found and _is_module(home, name):
            found[name] = _source(home, name)
            imported = _imported_names(name, found[name])
            ours |= _ours(imported + (_exports_used(found[name]) if "latefusion" in imported else []))
            for other in (other for other in imported if not f"{other}.".startswith("latefusion.")):
                top = other.partition(".")[0]
                if top == name.partition(".")[0]:
                    pending.append((other, home))
                else:
                    pending += [(other, folder) for folder in (home, *_homes(top)) if not _is_library(folder)]
    if "methods.building" in _reached(ours):  # it finds methods by name, as for `fuse`
        ours |= {method.module.removeprefix("latefusion.") for method in METHODS.values()}
    digests = [_digest(found[name]) for name in sorted(found)]
    return _joined([*digests, fingerprint(*sorted(ours))])


def _exports_used(path: Path) -> list[str]:
    """What a file may take from the top package as an attribute, as in `latefusion.HCMF()`."""
    attributes = (node.attr for node in ast.walk(_tree(path)) if isinstance(node, ast.Attribute))
    return [f"latefusion.{name}" for name in attributes if name in latefusion.HOMES]


def _homes(top: str) -> list[Path]:
    """The folders from which a top-level module or package would be imported."""
    try:
        spec = find_spec(top)
    except ValueError:  # such as __main__
        return []
    if spec and spec.submodule_search_locations:
        return [Path(place).parent for place in spec.submodule_search_locations]
    return [Path(spec.origin).parent] if spec and spec.has_location and spec.origin else []


def _is_library(folder: Path) -> bool:
    standard = sysconfig.get_path("stdlib")
    return folder.is_relative_to(standard) or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


@cache
def _source(root: Path, module: str) -> Path:
    path = root.joinpath(*module.split("."))
    # As for Python, data.py comes before a folder data/ that is no package.
    return path / "__init__.py" if (path / "__init__.py").is_file() else path.with_suffix(".py")


@cache
def _tree(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), path)


@cache
def _digest(path: Path) -> str:
    tree = _tree(path)
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    return hashlib.sha256(_spelt(tree).encode()).hexdigest()


def _spelt(node: object) -> str:
    """A tree as text. Unlike `ast.dump` and `ast.unparse`, it is the same in every version of Python."""
    if isinstance(node, ast.Constant):
        return f"{node.value!a},"
    if isinstance(node, ast.JoinedStr):  # it has empty pieces in some versions
        return f"f({_spelt([piece for piece in node.values if getattr(piece, 'value', None) != ''])})"
    if isinstance(node, list):
        return "".join(map(_spelt, node))
    if not isinstance(node, ast.AST):
        return f"{node},"
    # Later versions add fields, which are empty for the same source.
    fields = ((name, value) for name, value in ast.iter_fields(node) if value is not None and value != [])
    return f"{type(node).__name__}({''.join(f'{name}={_spelt(value)}' for name, value in fields)})"


@cache
def _imports(module: str) -> frozenset[str]:
    return _ours(_imported_names(f"latefusion.{module}", _source(PACKAGE, module)))


def _imported_names(module: str, path: Path) -> list[str]:
    """What importing `module` may run: its own imports, and the package that holds it."""
    parent = module.rpartition(".")[0]
    names = [parent] if parent else []
    for node in _statements(_tree(path)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = module if path.name == "__init__.py" else parent
            origin = resolve_name("." * node.level + (node.module or ""), package or module)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return names


def _ours(names: list[str]) -> frozenset[str]:
    inside = (name.removeprefix("latefusion.") for name in names if name.startswith("latefusion."))
    # The top package imports lazily, so each of its names stands for its own module alone.
    homes = {latefusion.HOMES.get(name, name) for name in inside if not name.startswith(PLANNING)}
    modules = {home for home in homes if _is_module(PACKAGE, home)}
    taken_from = {name.rpartition(".")[0] for name in homes - modules}
    return frozenset(module for module in modules - NEUTRAL if module in taken_from or not _declares(module))


def _declares(module: str) -> bool:
    """An experiment's package file holds captions and jobs. It counts only where a name is taken from it."""
    return module.startswith("pipeline.experiments") and _source(PACKAGE, module).name == "__init__.py"


@cache
def _is_module(root: Path, module: str) -> bool:
    # By the folder's listing: where file names ignore case, the class `HCMF` would pass for hcmf.py.
    path = _source(root, module)
    return path.is_file() and path.name in (entry.name for entry in path.parent.iterdir())


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)
