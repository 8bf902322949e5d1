"""The layers of facelib: each imports only the core, nothing imports in a circle, and no module
reaches into another's private members."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "facelib"
CORE = {"faces", "solvers", "models", "parameters", "progress"}
ABOVE = {"rivals", "photos", "experiments", "teaching"}
FILES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}


def layer(module):
    return (module.split(".") + [""])[1]


def nodes(module):
    return list(ast.walk(ast.parse(FILES[module].read_text("utf-8"))))


def imports(module):
    """The modules of facelib that this one imports, wherever in the file it does so."""
    package, found = ".".join(FILES[module].relative_to(PACKAGE.parent).parent.parts), set()
    for node in nodes(module):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            members = (f"{source}.{alias.name}" for alias in node.names)
            found |= {member if member in FILES else source for member in members}
    return found & FILES.keys()


@pytest.mark.parametrize("module", [module for module in FILES if layer(module) in CORE | ABOVE])
def test_a_layer_imports_only_itself_and_the_core(module):
    assert {layer(other) for other in imports(module)} <= CORE | {layer(module)}


def test_the_cores_models_need_none_of_the_files_that_the_guide_says_to_skip():
    guide = (PACKAGE.parent / "docs/contributing.md").read_text("utf-8")
    skipped = re.findall(r"`(\w+)\.py`", re.search(r"you can skip (.*?)\n\n", guide, re.S)[1])
    needed = {module for module in FILES if layer(module) == "models"}
    while more := set().union(*map(imports, needed)) - needed:
        needed |= more
    assert skipped and set(skipped) <= {FILES[module].stem for module in FILES.keys() - needed}


def test_there_is_no_circle():
    TopologicalSorter({module: imports(module) for module in FILES}).prepare()


def test_the_top_holds_only_the_layers_and_a_few_files():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} <= CORE | ABOVE
    assert len([file for file in PACKAGE.iterdir() if file.is_file()]) <= 8


@pytest.mark.parametrize("module", FILES)
def test_private_members_stay_in_their_module(module):
    """A subclass may use those of its base class, through `self` or `super()`."""
    own, used = set(), set()
    for node in nodes(module):
        if isinstance(node, ast.FunctionDef):
            own.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            own.add(node.attr)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "super()"):
            used.add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used |= {alias.name for alias in node.names}
    assert {name for name in used - own if name[0] == "_" and name[-1] != "_"} == set()
