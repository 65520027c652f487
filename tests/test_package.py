"""What the wheel holds, and what the package imports."""

import ast
import re
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import shieldrec

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
METADATA = f"shieldrec-{shieldrec.__version__}.dist-info"
DISTRIBUTIONS = {"distributed": "dask", "sklearn": "scikit-learn", "surprise": "scikit-surprise"}
LAYERS = "files datasets attacks signals detection state recommenders hosts social evaluation report cli"
UPWARD = {("ratings.py", "files"), ("ratings.py", "hosts"), ("matching.py", "files")}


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


def test_imports_run_one_way(imports):
    """The top-level modules, which have no rank, are below every layer."""
    rank = {layer: place for place, layer in enumerate(LAYERS.split(), 1)}
    upward = {
        ("/".join(file), name[1])
        for file, name in imports
        if name[0] == "shieldrec" and name[1:] and not file[0].startswith("__")
        if rank.get(name[1], 0) > rank.get(file[0], 0)
    }
    assert upward == UPWARD
