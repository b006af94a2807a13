"""The shape of the source tree. The order of its imports is in pyproject.toml."""

import ast

from oracles import ROOT

SOURCE = ROOT / "svmhtk"


def test_few_modules_lie_loose():
    assert len(list(SOURCE.glob("*.py"))) <= 6
    assert len(list(SOURCE.glob("training/*.py"))) <= 10


def test_every_folder_says_what_it_may_import():
    for folder in {path.parent for path in SOURCE.rglob("*.py")} - {SOURCE}:
        docstring = ast.get_docstring(ast.parse((folder / "__init__.py").read_text()))
        assert "may import" in docstring, folder


def test_no_arguments_are_packed():
    """``f(*(a, b))`` is only a way of hiding a long call from the formatter."""
    packed = []
    for folder in ("svmhtk", "tests", "tools"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Starred) and isinstance(node.value, ast.Tuple | ast.List):
                    packed.append(f"{path}:{node.lineno}")
    assert packed == []
