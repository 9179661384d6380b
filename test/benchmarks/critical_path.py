#!/usr/bin/env python3
"""Bounds a program's speed-up on more threads than this machine has.

Kernels run one after another, and each takes as long as its busiest thread. The bound is the total
work over the sum of those times. A kernel's work is modelled from its flops and its buffers' sizes.
"""

import argparse
import math
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

# Of one core.
FLOPS_PER_SECOND, BYTES_PER_SECOND = 100e9, 30e9
HAND_OVER_SECONDS = 1e-6
PLAIT_OPT = Path(__file__).parents[2] / "build/bin/plait-opt"


def text_of(program):
    if program.endswith(".mlir"):
        return Path(program).read_text()
    import jax
    import race_workloads

    case = next(race_workloads.build(program))
    return jax.jit(case.in_jax).lower(*case.arguments).as_text()


def lower(text, threads):
    """Up to the loops over units of work."""
    flags = [f"--plait-pipeline=threads={threads}", "--mlir-print-ir-after=plait-vectorize"]
    command = [PLAIT_OPT, *flags, "-o", os.devnull]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stderr


def busy_threads(kernel, threads):
    """How many threads the kernel keeps busy, on average."""
    tasks = min(int(re.search(r"tasks\W+(\d+)", kernel)[1]), threads)
    constants = dict(re.findall(r"(%\w+) = llvm.mlir.constant\((\d+) : i64\)", kernel))
    units = max(
        (int(constants[n]) for n in re.findall(r"tile.parallel %\w+ \w+ (%\w+)", kernel)), default=1
    )
    return units / math.ceil(units / tasks)


def seconds_of(launch):
    flops = re.search(r"plan.flops = (\S+)", launch)
    if flops and flops[1].startswith("0x"):
        flops = memoryview(int(flops[1], 16).to_bytes(8, "little")).cast("d")
    elif flops:
        flops = [float(flops[1])]
    tensors = re.findall(r"tensor<((?:\d+x)*)[a-z]+(\d+)", launch)
    size = sum(math.prod(map(int, dims.split("x")[:-1])) * int(bits) / 8 for dims, bits in tensors)
    return (flops[0] if flops else 0) / FLOPS_PER_SECOND + size / BYTES_PER_SECOND


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a .mlir file without loops, or a workload of race.py")
    parser.add_argument("--threads", type=int, default=64)
    options = parser.parse_args()
    program, *kernels = lower(text_of(options.program), options.threads).split("tile.kernel @")
    busy = {
        re.match(r"\w+", kernel)[0]: busy_threads(kernel, options.threads) for kernel in kernels
    }
    total, path = 0, Counter()
    for name, launch in re.findall(r"plan.launch @(\w+)(.*)", program):
        total += seconds_of(launch)
        path[name] += seconds_of(launch) / busy[name] + (HAND_OVER_SECONDS if busy[name] > 1 else 0)
    for name, seconds in path.most_common(8):
        print(f"{name:28}{1e6 * seconds:9.0f} µs of the path, on {busy[name]:4.1f} threads")
    print(
        f"{1e3 * total:.1f} ms of work, {1e3 * path.total():.2f} ms on the critical path:", end=" "
    )
    print(f"a bound of {total / path.total():.1f}")


if __name__ == "__main__":
    main()
