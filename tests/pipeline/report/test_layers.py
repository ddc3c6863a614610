import ast
from pathlib import Path

from latefusion.pipeline import report
from latefusion.pipeline.experiments import NAMES


def test_the_report_imports_and_names_no_experiment():
    nodes = [
        node
        for path in Path(report.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "latefusion.pipeline.measurements" in modules and not [
        name for name in modules if "experiments" in name
    ]
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    # "accuracy" is also a metric, and "verdicts" what any experiment's claims get.
    assert texts & set(NAMES) <= {"accuracy", "verdicts"}
