import ast
import graphlib
import importlib.util

from tests.support.running import ROOT

LOW_TO_HIGH = ["pipeline", "annotators", "evaluation", "app"]
INSIDE_PIPELINE = ["cas", "formats", "corpus"]
FILES = {
    ".".join(("casline", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): path
    for folder in LOW_TO_HIGH
    for path in (ROOT / folder).rglob("*.py")
}


def imports(module, everywhere):
    path, tree = FILES[module], ast.parse(FILES[module].read_text())
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(tree) if everywhere else tree.body:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found |= {
                f"{base}.{a.name}" if f"{base}.{a.name}" in FILES else base for a in node.names
            }
    return found & FILES.keys()


def test_imports_point_one_way():
    upward = []
    for module in FILES:
        for other in imports(module, everywhere=True):
            for depth, order in ((1, LOW_TO_HIGH), (2, INSIDE_PIPELINE)):
                own, theirs = ([*name.split("."), ""][depth] for name in (module, other))
                if own in order and theirs in order and order.index(theirs) > order.index(own):
                    upward.append((module, other))
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: imports(module, everywhere=False) for module in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)
