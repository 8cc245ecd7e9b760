"""Time `termsieve select` as a whole process: python benchmarks/selecting.py DATA [OPTION ...]

Prints the best of three runs, after one that fills the caches, and the peak memory.
"""

import resource
import subprocess
import sys
from time import perf_counter


def seconds(arguments: list[str]) -> float:
    start = perf_counter()
    command = [sys.executable, "-m", "termsieve", "select", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    return perf_counter() - start


if __name__ == "__main__":
    _, *times = (seconds(sys.argv[1:]) for _ in range(4))
    kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{min(times):.1f} s, {kilobytes / 1000:,.0f} MB")
