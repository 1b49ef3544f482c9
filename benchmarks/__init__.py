"""The measurements in docs/develop/performance.md. Start them with `benchmarks/run`."""
