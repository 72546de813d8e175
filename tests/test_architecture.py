import ast
from collections import Counter
from pathlib import Path

import pytest

import unseen

PACKAGE = Path(unseen.__file__).parent
LAYERS = [
    ["errors", "version", "display", "lazy", "progress"],
    ["numerics"],
    ["core"],
    ["exact", "formulas"],
    ["priors", "sampling", "tables"],
    ["designs"],
    ["estimation", "regression"],
    ["models"],
    ["decisions"],
    ["present"],
    ["cli"],
    ["__init__", "__main__"],
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}
HOMES = {
    "cyclopts": "cli",
    "formulaic": "formulas",
    "jinja2": "present",
    "joblib": "decisions",
    "matplotlib": "present",
    "pyproj": "tables",
    "python_calamine": "tables",
    "xlsxwriter": "present",
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("part", HEIGHT)
def test_imports_run_one_way_and_each_heavy_library_has_one_home(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert paths
    for path in paths:
        for library, *inside in imports(path):
            assert HOMES.get(library, part) == part, f"{path.name} imports {library}"
            if library == "unseen":
                used = inside[0] if inside else "present"  # the public names reach as high as that
                assert used == part or HEIGHT[used] < HEIGHT[part], f"{path.name} imports {used}"


def test_every_part_has_a_layer():
    assert {path.stem for path in PACKAGE.iterdir()} - {"py", "__pycache__"} == HEIGHT.keys()


def test_type_checkers_see_the_same_public_names():
    declared = {name[-1] for name in imports(PACKAGE / "__init__.py") if name[0] == "unseen"}
    assert declared - {"Displayed", "__version__", "on_first_use"} == set(unseen.__all__)
    assert all(getattr(unseen, name).__doc__ for name in unseen.__all__)


def test_each_class_has_a_name_of_its_own():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1 and not name.startswith("_")]
