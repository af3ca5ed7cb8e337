"""The benchmarks' pipelines in other libraries."""
