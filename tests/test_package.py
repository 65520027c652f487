"""What the wheel holds, and what the package imports."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import shieldrec

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
METADATA = f"shieldrec-{shieldrec.__version__}.dist-info"
DISTRIBUTIONS = {"distributed": "dask", "sklearn": "scikit-learn", "surprise": "scikit-surprise"}
LAYERS = "files datasets attacks signals detection state recommenders hosts social evaluation report cli"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


@pytest.fixture(scope="module")
def imports():
    """Each (file, dotted name imported) in the package, both as their parts."""
    found = set()
    for file in ROOT.glob("shieldrec/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                place = file.relative_to(ROOT / "shieldrec").parts
                found |= {(place, tuple((prefix + alias.name).split("."))) for alias in node.names}
    return found


def names_of(requirements):
    return {re.match(r"[\w.-]+", requirement)[0].lower() for requirement in requirements}


def test_the_only_top_level_package_is_shieldrec(wheel):
    assert {name.split("/")[0] for name in wheel.namelist()} == {"shieldrec", METADATA}


def test_the_wheel_holds_what_an_installed_copy_needs(wheel):
    for pattern in ("py.typed", "report/templates/*", "evaluation/suites/*.toml", "**/*.py"):
        files = {file.relative_to(ROOT).as_posix() for file in (ROOT / "shieldrec").glob(pattern)}
        assert files and files <= set(wheel.namelist()), pattern
    assert f"{METADATA}/licenses/LICENSE" in wheel.namelist()
    assert b"shieldrec = shieldrec.cli.main:run" in wheel.read(f"{METADATA}/entry_points.txt")


def test_the_changelog_has_this_version():
    assert f"## {shieldrec.__version__} " in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_every_import_is_declared_and_every_dependency_used(imports):
    used = {DISTRIBUTIONS.get(name[0], name[0]) for _, name in imports} - sys.stdlib_module_names
    used -= {"shieldrec", "pecanpy"}  # the speed benchmark runs that peer under another interpreter
    extras = [names_of(extra) for name, extra in PROJECT["optional-dependencies"].items() if name != "dev"]
    required = names_of(PROJECT["dependencies"])
    assert required <= used <= required.union(*extras)


def test_every_dependency_has_a_tested_version():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    tested = names_of(line for line in lines if not line.startswith("#"))
    for requirements in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        assert names_of(requirements) <= tested


@pytest.fixture(scope="module")
def graph(imports):
    """The modules of the package that each one loads, at any time or only for types. To load a module is to
    load its packages too. The top package is left out: it loads nothing until a name is asked for."""
    modules = {module_of(file) for file, _ in imports} - {()}
    loads = {module: set() for module in modules}
    for file, name in imports:
        if name[0] == "shieldrec" and (module := module_of(file)):
            named = [name[1:end] for end in range(2, len(name) + 1) if name[1:end] in modules]
            loads[module] |= {other for other in named if module[: len(other)] != other or other == named[-1]}
    return loads


def module_of(file):
    return (*file[:-1], file[-1].removesuffix(".py"))[: -1 if file[-1] == "__init__.py" else None]


def test_imports_run_one_way(graph):
    """The top-level modules, which have no rank, are below every layer."""
    rank = {layer: place for place, layer in enumerate(LAYERS.split(), 1)} | {"__main__": 99}
    upward = [
        (module, other)
        for module, others in graph.items()
        for other in others
        if rank.get(other[0], 0) > rank.get(module[0], 0)
    ]
    assert not upward


def test_no_modules_import_each_other(graph):
    order = [module[0] for module in TopologicalSorter(graph).static_order()]
    assert order.index("tables") < order.index("ratings") < order.index("verdict")
    assert not {"ratings", "verdict"} & {
        other[0] for module, others in graph.items() if module[0] == "tables" for other in others
    }


def test_ratings_and_verdicts_load_no_layer():
    program = "import sys, shieldrec.verdict; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "shieldrec.ratings" in loaded.stdout
    assert not {f"shieldrec.{layer}" for layer in LAYERS.split()} & set(loaded.stdout.split())
