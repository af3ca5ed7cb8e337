"""The libraries that run on pixfuse's own CUDA images, and trying them without being stopped by their faults."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator

import racing
from binding import Device, PixfuseError
from cupy_peer import CuPy
from cvcuda_peer import CvCuda
from exact import Rows
from npp import Npp
from racing import Work
from resident import Entry
from workers import PeerFault

Peer = Npp | CvCuda | CuPy
NAMES = (Npp.name, CvCuda.name, CuPy.name)


@functools.cache
def find(name: str, device: Device) -> Peer | None:
    """The peer of that name. It says so if that is not here."""
    try:
        return CuPy() if name == CuPy.name else Npp(device) if name == Npp.name else CvCuda(device)
    except (ImportError, OSError) as failure:
        racing.skip(name, failure)
        return None


@contextlib.contextmanager
def trying(name: str, device: Device, complain: Callable[[str, object], None] = racing.skip) -> Iterator[None]:
    """Swallows a peer's failure, unless that has left the device unusable."""
    try:
        yield
    except Exception as failure:  # each library has its own
        complain(name, repr(failure))
        try:
            device.synchronize()
        except PixfuseError:
            raise PeerFault(name) from None


def outputs(
    peer: Peer,
    pipeline: str,
    entry: Entry,
    bands: list[slice],
    absent: set[str],
    complain: Callable[[str, object], None] = racing.skip,
) -> dict[str, tuple[Work, Rows]]:
    """Each of the peer's variants that runs and is not `absent`, and these bands of its result."""
    found, variants = {}, dict[str, Work]()
    if peer.name not in absent:
        with trying(peer.name, entry.device, complain):
            variants = peer.variants(pipeline, entry.source, entry.target)
    for name, work in variants.items():
        if f"{peer.name} ({name})" not in absent:
            with trying(f"{peer.name} ({name})", entry.device, complain):
                found[name] = work, entry.output_of(work, bands)
    return found
