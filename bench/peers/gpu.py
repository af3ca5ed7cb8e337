"""The libraries that run on the same CUDA arrays as pixfuse, and trying them without being stopped by their faults."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator

from bench.harness import resident, timing
from bench.harness.exact import Rows
from bench.harness.resident import Resident
from bench.harness.timing import Work
from bench.harness.workers import PeerFault
from bench.peers.cupy import CuPy
from bench.peers.cvcuda import CvCuda
from bench.peers.npp import Npp

Peer = Npp | CvCuda | CuPy
NAMES = (Npp.name, CvCuda.name, CuPy.name)


@functools.cache
def find(name: str) -> Peer | None:
    """The peer of that name. It says so if that is not here."""
    try:
        return CuPy() if name == CuPy.name else Npp() if name == Npp.name else CvCuda()
    except (ImportError, OSError) as failure:
        timing.skip(name, failure)
        return None


@contextlib.contextmanager
def trying(name: str, complain: Callable[[str, object], None] = timing.skip) -> Iterator[None]:
    """Swallows a peer's failure, unless that has left the device unusable."""
    try:
        yield
    except Exception as failure:  # each library has its own
        complain(name, repr(failure))
        try:
            resident.synchronize()
        except RuntimeError:
            raise PeerFault(name) from None


def outputs(
    peer: Peer,
    pipeline: str,
    own: Resident,
    bands: list[slice],
    absent: set[str],
    complain: Callable[[str, object], None] = timing.skip,
) -> dict[str, tuple[Work, Rows]]:
    """Each of the peer's variants that runs and is not `absent`, and these bands of its result."""
    found, variants = {}, dict[str, Work]()
    if peer.name not in absent:
        with trying(peer.name, complain):
            variants = peer.variants(pipeline, own.source, own.target)
    for name, work in variants.items():
        if f"{peer.name} ({name})" not in absent:
            with trying(f"{peer.name} ({name})", complain):
                found[name] = work, own.output_of(work, bands)
    return found
