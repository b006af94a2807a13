"""The stubs of the compiled modules name what those have."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

STUBS = sorted((Path(__file__).parents[2] / "cython_ext").glob("*.pyi"))


@pytest.mark.parametrize("stub", STUBS, ids=lambda path: path.stem)
def test_every_name_and_value_of_a_stub_is_real(stub):
    def check(body, real):
        for node in body:
            if isinstance(node, ast.AnnAssign):
                assert isinstance(getattr(real, node.target.id), int | float)
            elif isinstance(node, ast.Assign) and not node.targets[0].id.startswith("_"):
                assert getattr(real, node.targets[0].id) == ast.literal_eval(node.value)
            elif isinstance(node, ast.FunctionDef):
                assert hasattr(real, node.name)
            elif isinstance(node, ast.ClassDef):
                check(node.body, getattr(real, node.name))

    check(ast.parse(stub.read_text()).body, import_module(f"svmhtk_kernels.{stub.stem}"))
