# shellcheck shell=bash disable=SC2154 # ./dev, which reads this file, sets build and jobs.
# What each command needs from apt and pip. Each note_ function adds what is missing to a list, for one call of apt.

missing=()

has_command() { command -v "$1" >/dev/null; }
has_header() { printf '#include <stdio.h>\n#include <%s>\n' "$1" | "${CC:-cc}" -E - >/dev/null 2>&1; }
has_modules() { "$1" -c "import $2" 2>/dev/null; }

# unless PACKAGE CHECK...: notes PACKAGE as missing unless CHECK succeeds.
unless() { "${@:2}" || missing+=("$1"); }

# Installs what was noted as missing. Fails if any of it could not be had.
install_missing() {
    local packages=("${missing[@]}") apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq) package status=0
    missing=()
    [ ${#packages[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    if ! has_command apt-get || ! has_command "${apt[0]}"; then
        say "missing, and there is no apt-get, or no sudo, to install them: ${packages[*]}"
        return 1
    fi
    say "installing ${packages[*]}"
    [ -n "${apt_is_updated:-}" ] || "${apt[@]}" update || true
    apt_is_updated=yes
    "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null && return
    # One package that this release lacks need not cost the others.
    for package in "${packages[@]}"; do
        "${apt[@]}" install -y --no-install-recommends "$package" >/dev/null || status=1
    done
    return $status
}

require_packages() { install_missing || die "cannot go on without those packages"; }

note_build_tools() {
    unless gcc has_command "${CC:-cc}"
    unless libc6-dev has_header stdlib.h
    unless make has_command make
    unless cmake has_command cmake
    unless libpng-dev has_header png.h
    unless libjpeg-dev has_header jpeglib.h
}

note_optional_libraries() {
    unless libtiff-dev has_header tiffio.h
    unless libwebp-dev has_header webp/encode.h
    unless liblcms2-dev has_header lcms2.h
    unless libexpat1-dev has_header expat.h
    unless libgif-dev has_header gif_lib.h
    unless libheif-dev has_header libheif/heif.h
    unless libsdl2-dev has_header SDL2/SDL_hints.h
}

need_library_packages() {
    note_build_tools
    require_packages
    note_optional_libraries
    install_missing || say "going on without them; 'pixfuse --version' says what this build cannot do"
}

# Sets `python`. Debian's python3-* packages serve its own interpreter, which need not be the first on the PATH.
note_test_tools() {
    unless g++ has_command "${CXX:-c++}"
    unless libcmocka-dev has_header cmocka_pbc.h
    python=/usr/bin/python3
    if has_modules python3 'pytest, PIL, numpy' && { ! has_command apt-get || has_modules python3 'tifffile, osgeo'; }; then
        python=python3
    fi
    unless python3-pytest has_modules "$python" pytest
    unless python3-pil has_modules "$python" PIL
    unless python3-numpy has_modules "$python" numpy
}

need_test_packages() {
    note_build_tools
    note_test_tools
    require_packages
    need_library_packages
}

note_screen_packages() {
    unless xvfb has_command Xvfb
    unless xdotool has_command xdotool
}

has_python_headers() { test -f "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"; }

note_wheel_tools() {
    unless python3-venv has_modules python3 ensurepip
    unless python3-dev has_python_headers
}

# What single tests need, and are skipped without.
note_optional_test_tools() {
    local tool
    unless pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd
    unless ocl-icd-opencl-dev has_header CL/cl.h
    for tool in oclgrind pkg-config mandoc zsh fish; do
        unless "$tool" has_command "$tool"
    done
    note_screen_packages
    note_wheel_tools
    # The programs that users open our files with, and that write theirs.
    unless libij-java test -e /usr/share/java/ij.jar
    unless default-jdk-headless has_command javac
    unless gdal-bin has_command gdalinfo
    unless python3-gdal has_modules "$python" osgeo.gdal
    unless python3-tifffile has_modules "$python" tifffile
    unless libimage-exiftool-perl has_command exiftool
    unless tesseract-ocr has_command tesseract
    unless fonts-dejavu-core test -e /usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf
    unless libjpeg-turbo-progs has_command cjpeg
    unless libheif-examples has_command heif-enc
    unless libavif-bin has_command avifenc
    unless giflib-tools has_command gif2rgb
    unless libgs-common test -e /usr/share/color/icc/ghostscript/default_cmyk.icc
}

note_cross_tools() {
    unless g++-aarch64-linux-gnu has_command aarch64-linux-gnu-g++
    unless qemu-user has_command qemu-aarch64
}

note_lint_tools() {
    unless ocl-icd-opencl-dev has_header CL/cl.h
    unless shellcheck has_command shellcheck
    unless libc6-dev-arm64-cross test -e /usr/aarch64-linux-gnu/include/stdlib.h
    note_wheel_tools
}

# Releases of these tools disagree, so version 14 is used wherever it can be had.
find_clang_tool() {
    unless "$1-14" has_command "$1-14"
    if install_missing; then
        echo "$1-14"
    else
        unless "$1" has_command "$1"
        require_packages
        echo "$1"
    fi
}

need_fuzz_packages() {
    unless clang has_command clang
    unless python3-pil has_modules /usr/bin/python3 PIL
    unless python3-tifffile has_modules /usr/bin/python3 tifffile
    require_packages
    unless "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev" compgen -G "$(clang -print-runtime-dir)/*fuzzer*" >/dev/null
    require_packages
}

command_setup() {
    local tool
    note_build_tools
    note_optional_libraries
    note_test_tools
    note_optional_test_tools
    note_cross_tools
    note_lint_tools
    for tool in clang clang-format-14 clang-tidy-14; do
        unless "$tool" has_command "$tool"
    done
    install_missing || say "going on; each command says what it cannot do without"
    need_fuzz_packages
}

# make_venv NAME REQUIREMENT...: prints the folder of an environment that has them. pip runs only when they change.
make_venv() {
    local venv=$build/venv-$1
    shift
    if [ "$(cat "$venv/requirements" 2>/dev/null)" != "$*" ]; then
        unless python3-venv has_modules python3 ensurepip
        require_packages
        say "installing into $venv/: $*"
        python3 -m venv "$venv" && "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 || return
        echo "$*" >"$venv/requirements"
    fi
    echo "$venv"
}

# wheel_venv NAME REQUIREMENT...: as make_venv, with what building the Python package needs. Fails if that cannot be had.
wheel_venv() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { say "python3 is older than 3.11"; return 1; }
    note_wheel_tools
    install_missing && make_venv "$@" scikit-build-core patchelf numpy
}

# unpack_arm64 FOLDER PACKAGE...: with all that they depend on. The system's own packages and architectures stay as they are.
unpack_arm64() {
    local root=$1 store=$1/apt archive link
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$store/lists"
        -o Dir::State::Status=/dev/null -o "Dir::Cache=$store" -o Debug::NoLocking=1)
    shift
    [ "$(cat "$root/packages" 2>/dev/null)" != "$*" ] || return 0
    say "unpacking into $root/ for arm64: $*"
    mkdir -p "$store/lists/partial" "$store/archives/partial"
    "${apt[@]}" update || true
    "${apt[@]}" install --download-only -y --no-install-recommends "$@" ||
        die "apt's sources have no such packages for arm64; on Ubuntu, add those of its ports"
    for archive in "$store"/archives/*.deb; do
        dpkg-deb --extract "$archive" "$root"
    done
    rm -rf "$store"
    find "$root" -lname '/*' | while read -r link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
    echo "$*" >"$root/packages"
}
