import ast
import graphlib
import importlib.util
from functools import cache

from tests.support.running import ROOT

LOW_TO_HIGH = {
    "casline": "pipeline annotators evaluation app",
    "casline.pipeline": "errors wording plugins arrays files config typesystem data cas cache model annotator loading "
    "stage batch aggregate routing streams frames engine formats inputs runs",
    "casline.annotators": "learning neural trainable segment lemma tag parse relations extract corpus spacy_step recommend training",
}


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(("casline", *parts)).removesuffix(".__init__")


FILES = {
    module_name(path): path
    for folder in LOW_TO_HIGH["casline"].split()
    for path in (ROOT / folder).rglob("*.py")
}


def is_for_type_checker(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


@cache
def imports(module):
    """Returns our modules that this one imports at run time, inside functions too."""
    path = FILES[module]
    tree = ast.parse(path.read_text())
    tree.body = [node for node in tree.body if not is_for_type_checker(node)]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{base}.{alias.name}"
                imported.add(submodule if submodule in FILES else base)
    return imported & FILES.keys()


def rank(module, package):
    """Returns the height of the module's layer in the package, or None if it lies outside."""
    if not module.startswith(f"{package}."):
        return None
    layer = module.removeprefix(f"{package}.").partition(".")[0]
    return LOW_TO_HIGH[package].split().index(layer)


def points_up(importer, imported, package):
    ranks = rank(importer, package), rank(imported, package)
    return None not in ranks and ranks[0] < ranks[1]


def test_imports_point_down():
    upward = [
        (importer, imported)
        for importer in FILES
        for imported in imports(importer)
        if any(points_up(importer, imported, package) for package in LOW_TO_HIGH)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: imports(module) for module in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_source_imports_itself_relatively_so_that_editors_can_follow():
    assert [path for path in FILES.values() if "\nfrom casline" in path.read_text()] == []
