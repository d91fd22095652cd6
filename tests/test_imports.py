"""A module imports only from the layers below its own, and no modules import in a circle."""

import ast
import graphlib
from importlib.util import resolve_name

from shared_data import ROOT

PACKAGE = ROOT / "spacy_maxent"
LAYERS = [
    "compiled extras key_table progress settings storage",
    "report",
    "loglinear",
    "tokens",
    "tokenizer",
    "features",
    "ngram",
    "sentences textcat sequences quality",
    "pipeline",
    "splitting",
    "chunks sklearn",
    "formats",
    "corpora",
    "workflows",
    "cli factories",
    "__main__",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def imports():
    """From each module to those of ours that it imports, lazily or not."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    found = {name: set() for name in paths}
    for name, path in paths.items():
        package = ".".join(path.relative_to(ROOT).parts[:-1])
        for node in ast.walk(ast.parse(path.read_text("utf8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                module = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    inner = f"{module}.{alias.name}"
                    found[name].add(inner if inner in paths else module)
    del found["spacy_maxent"]  # the public names, and the version that others read
    return {name: others - {"spacy_maxent"} for name, others in found.items()}


def test_no_module_imports_from_a_higher_layer():
    upward = [
        (name, other)
        for name, others in imports().items()
        for other in others
        if RANKS[other.split(".")[1]] > RANKS[name.split(".")[1]]
    ]
    assert upward == []


def test_there_is_no_circle():
    graph = imports()
    assert "spacy_maxent.tokens.batch" in graph["spacy_maxent.tokens.reader"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(graph)
