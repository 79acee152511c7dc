"""The exact sampler, through the library: python -m benchmarks.sampler --help"""
