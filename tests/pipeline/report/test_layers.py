import ast
from pathlib import Path

from latefusion.pipeline import report

FOLDER = Path(report.__file__).parent
LAYERS = ["results", "claims", "tables", "figures"]  # then the modules at the top


def layer(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), path
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if name.startswith(f"{report.__name__}."):
                    yield name.removeprefix(f"{report.__name__}.").split(".")[0]


def test_imports_go_one_way():
    edges = {
        (path.relative_to(FOLDER).parts[0], part)
        for path in FOLDER.rglob("*.py")
        for part in imported_parts(path)
    }
    assert ("tables", "claims") in edges
    assert [edge for edge in edges if layer(edge[0]) < layer(edge[1])] == []
