"""The installed libraries: their names, and programs built against them in each way that the docs give."""

import os
import re
import shlex

import pytest
from installed import CMAKE, HERE, ROOT, ask, find, need, output_of

EXAMPLES = sorted((ROOT / "examples").glob("*.c"))
# Any call into the file formats makes a static link need the codecs.
SOURCES = [*EXAMPLES, HERE / "consumer" / "codecs.c"]
EXPECTED = {
    # The middle row of 255 times a Gaussian of sigma 1: 0.45, 5.50, 24.63, 40.61.
    "blur": r" 0 +[56] +25 +41 +25 +[56] +0\n",
    "crops": r"^10 11 12 13\n25 24 23 22\nitem 2: .*crop",
    "codecs": r"^png jpeg\n$",
}
COMPILERS = {"C": ("CC", "cc", "CFLAGS", "c"), "CXX": ("CXX", "c++", "CXXFLAGS", "c++")}


def defined_names(library, *flags):
    lines = output_of("nm", "--defined-only", "--portability", *flags, library).splitlines()
    return {line.split()[0] for line in lines if line and not line.endswith(":")}


def version(prefix):
    return ask(prefix, "--version").split()[1]


def soname(prefix):
    return "libpixfuse.so." + version(prefix).split(".")[0]


def check_program(prefix, program, source, linkage):
    needed = re.findall(r"\(NEEDED\).*\[(libpixfuse.*)\]", output_of("readelf", "--dynamic", program))
    assert needed == ([soname(prefix)] if linkage == "shared" else [])
    printed = output_of(program, env={"LD_LIBRARY_PATH": str(find(prefix, "libpixfuse.so").parent)})
    assert re.search(EXPECTED[source.stem], printed)


def test_the_shared_library_exports_the_listed_names(prefix):
    listed = set((HERE / "exported_names.txt").read_text().split())
    exported = defined_names(find(prefix, "libpixfuse.so"), "--dynamic")
    if listed - exported:
        pytest.fail(
            f"no longer exported: {' '.join(sorted(listed - exported))}. Removing or renaming a name breaks every "
            "program that calls it. Put it back; a name may leave the list only with a new major version and soname."
        )
    if exported - listed:
        pytest.fail(
            f"newly exported: {' '.join(sorted(exported - listed))}. If these are meant to be public, add each on a "
            "line of its own to tests/install/exported_names.txt: once released, a name cannot be removed without "
            "breaking programs. Otherwise take PXF_API off their declarations."
        )


def test_the_installed_headers_declare_exactly_what_is_exported(prefix):
    text = "".join(path.read_text() for path in find(prefix, "pixfuse.h").parent.iterdir())
    declared = set(re.findall(r"^PXF_API[^(]*\b(pxf_\w+)\(", text, re.MULTILINE))
    assert declared == defined_names(find(prefix, "libpixfuse.so"), "--dynamic")


def test_the_static_library_takes_no_name_from_a_program(prefix):
    names = defined_names(find(prefix, "libpixfuse.a"), "--extern-only")
    assert "pxf_run" in names
    # Compilers and sanitizers add names of their own, which no C program can spell or may use.
    strays = sorted(name for name in names if not name.startswith(("pxf_", "__")) and "." not in name)
    assert not strays, f"make these static, or start them with pxf_: {' '.join(strays)}"


def test_the_links_lead_to_the_versioned_library(prefix):
    assert os.readlink(find(prefix, "libpixfuse.so")) == soname(prefix)
    assert os.readlink(find(prefix, soname(prefix))) == f"libpixfuse.so.{version(prefix)}"


def test_no_package_file_names_a_folder_of_the_build(prefix):
    for path in [find(prefix, "pixfuse.pc"), *find(prefix, "pixfuse-config.cmake").parent.iterdir()]:
        assert f"{ROOT}/include" not in path.read_text() and "/first" not in path.read_text(), path


@pytest.mark.parametrize("linkage", ["shared", "static"])
@pytest.mark.parametrize("language", COMPILERS)
def test_programs_build_with_pkg_config(prefix, tmp_path, language, linkage):
    need("pkg-config")
    search = {"PKG_CONFIG_PATH": f"{find(prefix, 'pixfuse.pc').parent}:{os.environ.get('PKG_CONFIG_PATH', '')}"}
    query = ["pkg-config", "--cflags", "--libs", f"pixfuse = {version(prefix)}"]
    if linkage == "shared":
        found = output_of(*query, env=search)
    else:
        found = output_of(*query, "--static", env=search).replace("-lpixfuse", "-l:libpixfuse.a")
    variable, usual, flags, dialect = COMPILERS[language]
    compiler = [os.environ.get(variable, usual), *shlex.split(os.environ.get(flags, "")), "-Wall", "-Werror"]
    for source in SOURCES:
        output_of(*compiler, "-x", dialect, source, "-o", tmp_path / source.stem, *shlex.split(found))
        check_program(prefix, tmp_path / source.stem, source, linkage)


@pytest.mark.parametrize("language", COMPILERS)
def test_programs_build_with_find_package(prefix, tmp_path, language):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLANGUAGE={language}", f"-DSOURCES={';'.join(map(str, SOURCES))}"]
    output_of(CMAKE, "-S", HERE / "consumer", "-B", tmp_path, *settings)
    assert f"pixfuse_DIR:PATH={prefix}/" in (tmp_path / "CMakeCache.txt").read_text()
    output_of(CMAKE, "--build", tmp_path)
    for source in SOURCES:
        for linkage in ("shared", "static"):
            check_program(prefix, tmp_path / f"{source.stem}-{linkage}", source, linkage)
