"""The measurements in docs/performance.md. Start them with `benchmarks/run`."""
