"""What the wheel may carry of other people's libraries."""

import re
import shutil
import struct
from pathlib import Path

import pytest

import pixfuse

CODECS = Path(pixfuse.__file__).with_name("codecs")


def test_each_library_has_its_whole_licence_and_none_is_copyleft():
    sonames = [path.name.removeprefix("pixfuse-") for path in CODECS.glob("pixfuse-lib*")]
    assert any(soname.startswith("libpng") for soname in sonames)
    assert not [soname for soname in sonames if re.match("lib(jbig|heif|de265|x265|gif)", soname)]
    if not shutil.which("dpkg-query"):
        pytest.skip("licences are copied on Debian and Ubuntu only")
    for soname in sonames:
        for common in re.findall(r"common-licenses/[-.\w]*\w", (CODECS / f"{soname}.licence").read_text()):
            assert (CODECS / common).read_bytes() == Path("/usr/share", common).read_bytes()


def test_a_tiff_in_jbig_is_refused_with_the_way_out(tmp_path):
    if not (CODECS / "pixfuse-without-jbig.so").exists():
        pytest.skip("this libtiff was built without JBIG")
    # Width, height, bits, compression, photometric interpretation, and the strip's offset, rows and bytes.
    tags = {256: 8, 257: 8, 258: 1, 259: 34661, 262: 0, 273: 8, 278: 8, 279: 32}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    (tmp_path / "a.tif").write_bytes(b"II*\0" + struct.pack("<I32xH", 40, len(tags)) + entries + bytes(4))
    with pytest.raises(OSError, match="no JBIG decoder; convert the file with 'tiffcp"):
        pixfuse.read(tmp_path / "a.tif")
