"""A pool on the workers of a Dask cluster. See docs/cluster.md."""
