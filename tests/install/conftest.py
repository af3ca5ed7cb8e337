"""The build is installed once and then moved, so that every test also shows that nothing names the prefix."""

import os

import pytest
from installed import CMAKE, ROOT, output_of


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    build = ROOT / os.environ.get("PIXFUSE_BUILD_DIR", "build")
    # DESTDIR confines even folders that were configured as absolute paths. Naming the component, which all files
    # belong to, keeps the install_manifest.txt of a real installation from being overwritten.
    choices = ["--prefix", "/first", "--component", "Unspecified"]
    output_of(CMAKE, "--install", build, *choices, env={"DESTDIR": str(folder)})
    if [path.name for path in folder.iterdir()] != ["first"]:
        pytest.skip("a CMAKE_INSTALL_*DIR is an absolute path, so the installation cannot be moved")
    return (folder / "first").rename(folder / "moved")
