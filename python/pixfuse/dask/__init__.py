"""Pipelines on Dask's chunked arrays. `python -m pixfuse.dask` spreads files over a cluster."""

from importlib.util import find_spec

if not find_spec("dask"):
    raise ModuleNotFoundError("pixfuse.dask needs Dask: pip install 'pixfuse[dask]'", name="dask")

from ._apply import apply as apply
