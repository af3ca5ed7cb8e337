"""The benchmarks. `python3 -m bench` lists them, and docs/development.md describes them."""
