"""Imports point down. docs/architecture.md says what each layer is for."""

import ast

from tiny import ROOT

PACKAGE = ROOT / "umt_tf"
LAYERS = (
    "errors < system < config < text < corpus < batches < method < run < model search pretrained "
    "< bridge inference < evaluation < training sizing < export pipeline < workflow < api "
    "< reporting download demo < bin < __init__"
)
HEIGHTS = {name: n for n, layer in enumerate(LAYERS.split("<")) for name in layer.split()}


def imported_packages(path):
    """Also those imported inside a function, or only for type checking."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for root, *rest in ((prefix + alias.name).split(".") for alias in node.names):
                if root == "umt_tf":
                    yield rest[0] if rest and rest[0] in HEIGHTS else "__init__"


def test_imports_point_down_and_neighbours_form_no_cycle():
    edges = {}
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert own in HEIGHTS, f"{own} needs a layer"
        edges |= {(own, other): path.name for other in imported_packages(path) if other != own}
    assert ("bin", "workflow") in edges
    assert {edge: file for edge, file in edges.items() if HEIGHTS[edge[1]] > HEIGHTS[edge[0]]} == {}
    assert {edge: file for edge, file in edges.items() if edge[::-1] in edges} == {}
