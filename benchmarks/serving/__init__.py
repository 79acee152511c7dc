"""The API's speed, through real servers on the loopback interface, with keys and logs on.

python -m benchmarks.serving [TABLE] [--database sqlite | postgres]
"""
