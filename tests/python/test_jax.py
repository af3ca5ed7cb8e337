"""JAX's arrays never change. JAX runs in a process of its own, since its threads do not survive a fork."""

import importlib.util

from samples import go_without, in_new_process

CODE = """
import jax.numpy as jnp, numpy, pixfuse, pytest
from pixfuse._frameworks import DLPACK

image, out = jnp.arange(12, dtype="uint8").reshape(3, 4), jnp.zeros((3, 4), "uint8")
with pytest.raises(ValueError, match="read-only"):
    pixfuse.invert(image, out=out)
assert not out.any()
result = pixfuse.invert(image)
assert type(result) is type(image) and (result == 255 - image).all()
assert (pixfuse.invert(image > 5) == jnp.where(image > 5, 0, 255)).all()
# What a result on a GPU is written into.
assert type(DLPACK.empty(image, (3, 4), 0, 0)) is numpy.ndarray
print("done")
"""


def test_no_array_is_written_to():
    if not importlib.util.find_spec("jax"):
        go_without("jax", "jax is not installed")
    assert in_new_process(CODE, JAX_PLATFORMS="cpu") == "done\n"
