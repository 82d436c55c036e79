import ast
import graphlib
import importlib.util

from tests.support.running import ROOT

LOW_TO_HIGH = {
    "casline": "pipeline annotators evaluation app",
    "casline.pipeline": "errors plugins arrays files config typesystem data cas model annotator loading "
    "stage batch engine routing formats inputs runs",
    "casline.annotators": "learning segment tag lemma extract spacy_step recommend training",
}
FILES = {
    ".".join(("casline", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): path
    for folder in LOW_TO_HIGH["casline"].split()
    for path in (ROOT / folder).rglob("*.py")
}
CONVENIENCES = {
    ("casline.pipeline.data.document", "casline.pipeline.inputs.reading"),
    ("casline.pipeline.data.document", "casline.pipeline.formats.cassis_bridge"),
    ("casline.pipeline.data.document", "casline.pipeline.formats.page"),
    ("casline.pipeline.data.document", "casline.pipeline.runs.saving"),
    ("casline.pipeline.engine", "casline.pipeline.runs.run"),
    ("casline.pipeline.engine", "casline.pipeline.routing"),
}


def imports(module):
    """Those inside functions too, but not those that only the type checker follows."""
    path, tree = FILES[module], ast.parse(FILES[module].read_text())
    tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found |= {
                f"{base}.{a.name}" if f"{base}.{a.name}" in FILES else base for a in node.names
            }
    return {other for other in found & FILES.keys() if (module, other) not in CONVENIENCES}


def rank(module, package):
    if not module.startswith(f"{package}."):
        return None
    return LOW_TO_HIGH[package].split().index(module[len(package) + 1 :].partition(".")[0])


def test_imports_point_down():
    upward = [
        (module, other)
        for module in FILES
        for other in imports(module)
        for package in LOW_TO_HIGH
        if None not in (rank(module, package), rank(other, package))
        and rank(other, package) > rank(module, package)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: imports(module) for module in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


def test_the_source_imports_itself_relatively_so_that_editors_can_follow():
    assert [path for path in FILES.values() if "\nfrom casline" in path.read_text()] == []
