"""ImageJ, without a display, in one Java process for all tests. ImageJDriver.java is the other end."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

JAR = Path(os.environ.get("PIXFUSE_IMAGEJ", "/usr/share/java/ij.jar"))
TYPES = {8: ">u1", 16: ">u2", 24: ">u1", 32: ">f4"}


class ImageJ:
    def __enter__(self):
        self.home = tempfile.TemporaryDirectory()
        self.pixels = Path(self.home.name, "pixels")
        options = ["-Djava.awt.headless=true", f"-Duser.home={self.home.name}", "-XX:TieredStopAtLevel=1"]
        self.process = subprocess.Popen(
            ["java", *options, "-cp", JAR, Path(__file__).with_name("ImageJDriver.java")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        return self

    def __exit__(self, *_):
        self.process.communicate()
        self.home.cleanup()

    def ask(self, verb, path, **settings):
        fields = [verb, str(Path(path).resolve()), str(self.pixels)]
        for name, value in settings.items():
            fields.append(f"{name}={'|'.join(map(str, value)) if isinstance(value, (list, tuple)) else value}")
        print("\t".join(fields), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, f"ImageJ, with {path}: {answer['error']}"
        return SimpleNamespace(**answer)

    def read(self, path):
        """The fields of `describe` in ImageJDriver.java, and `pixels` as TZCYX, with a last axis of 3 for 8-bit RGB."""
        image = self.ask("read", path)
        shape = (image.frames, image.slices, image.channels, image.height, image.width)
        pixels = np.fromfile(self.pixels, TYPES[image.bits]).reshape(shape + (3,) * (image.bits == 24))
        image.pixels = pixels.astype(pixels.dtype.newbyteorder("="))
        return image

    def write(self, path, pixels, **settings):
        """Saves TZCYX, or its last axes, of u8, u16 or f32. The settings are those of `apply` in ImageJDriver.java."""
        pixels.astype(TYPES[8 * pixels.itemsize]).tofile(self.pixels)
        self.ask("write", path, shape=(1,) * (5 - pixels.ndim) + pixels.shape, bits=8 * pixels.itemsize, **settings)
