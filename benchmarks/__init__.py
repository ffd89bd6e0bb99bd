"""One module per table of docs/benchmarks.md: `python -m benchmarks NAME DATA`."""
