"""Cases that several tests share, or that the benchmarks run many more of."""
