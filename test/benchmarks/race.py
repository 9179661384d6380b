#!/usr/bin/env python3
"""Times Plait beside XLA and eager PyTorch, and prints the worst leads.

`race.py draws FIRST COUNT` draws seeded cases from every family of ops, to find what is slow.
`race.py workloads` runs whole workloads. Plait runs as JAX's platform, and its results are checked
against XLA's. A lead is the faster peer's time over Plait's.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np

RUNNERS = ("xla", "torch", "plait")
# So that one weak spot of the peers cannot carry the mean.
LEAD_CAP = 4
# The peers are faster if glibc keeps the memory that they free.
PEER_ENVIRONMENT = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


def cases_of(options):
    import race_draws
    import race_workloads

    if options.suite == "draws":
        seeds = options.seeds or range(options.first, options.first + options.count)
        cases = (race_draws.draw(seed, options.only) for seed in seeds)
    else:
        cases = race_workloads.build(options.only)
    return filter(None, cases)


def fastest(call, seconds):
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def time_in_torch(case, seconds):
    import torch

    if case.in_torch is None:
        return {}
    arguments = [
        torch.tensor(x.astype("float32")).bfloat16() if x.dtype == "bfloat16" else torch.tensor(x)
        for x in case.arguments
    ]
    return {"run": fastest(lambda: case.in_torch(torch, *arguments), seconds)}


def time_in_jax(case, seconds):
    import jax

    with jax.enable_x64(any(x.dtype in ("float64", "int64") for x in case.arguments)):
        arguments = jax.device_put(case.arguments)
        lowered = jax.jit(case.in_jax).lower(*arguments)
        start = time.perf_counter()
        compiled = lowered.compile()
        compile_seconds = time.perf_counter() - start
        leaves = [np.asarray(x).ravel() for x in jax.tree.leaves(compiled(*arguments))]
        return {
            "compile": compile_seconds,
            "run": fastest(lambda: jax.block_until_ready(compiled(*arguments)), seconds),
            "samples": [x[:: x.size // 997 + 1].astype(complex) for x in leaves],
            "tolerance": 0.05
            if any(x.dtype.name.endswith("float16") for x in case.arguments)
            else 1e-3,
        }


def run_child(options):
    measure = time_in_torch if options.child == "torch" else time_in_jax
    figures = {case.name: measure(case, options.seconds) for case in cases_of(options)}
    options.output.write_bytes(pickle.dumps(figures))


def measure_in_child(runner):
    """A process for each runner, since the idle threads of one would slow the next."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "figures"
        own = {"PLAIT_CACHE_DIR": folder} if runner == "plait" else PEER_ENVIRONMENT
        platform = {"JAX_PLATFORMS": "plait" if runner == "plait" else "cpu"}
        command = [sys.executable, *sys.argv, f"--child={runner}", f"--output={output}"]
        subprocess.run(command, env=os.environ | own | platform, check=True)
        return pickle.loads(output.read_bytes())


def agrees(ours, theirs):
    return all(
        np.allclose(x, y, rtol=0, atol=ours["tolerance"] * np.abs(y).max(initial=1e-30))
        for x, y in zip(ours["samples"], theirs["samples"], strict=True)
    )


def report(rounds, shown):
    def best(runner, name, key):
        return min(figures[runner][name].get(key, np.inf) for figures in rounds)

    names = list(rounds[0]["plait"])
    wrong = [n for n in names if not agrees(rounds[0]["plait"][n], rounds[0]["xla"][n])]
    leads = {
        n: min(best("xla", n, "run"), best("torch", n, "run")) / best("plait", n, "run")
        for n in names
    }
    titles = ("lead", "xla ms", "torch", "plait", "xla compile", "plait")
    print(*(f"{title:>11}" for title in titles))
    for name in sorted(names, key=leads.get)[:shown]:
        times = [best(runner, name, "run") for runner in RUNNERS]
        times += [best(runner, name, "compile") for runner in ("xla", "plait")]
        cells = (f"{1e3 * t:11.3f}" if t < np.inf else f"{'':11}" for t in times)
        print(f"{leads[name]:11.2f}", *cells, f" {name}")
    for name in wrong:
        print(f"differs from XLA: {name}")
    ahead = sum(lead >= 0.9 for lead in leads.values())
    mean = geometric_mean(min(lead, LEAD_CAP) for lead in leads.values())
    sooner = geometric_mean(best("xla", n, "compile") / best("plait", n, "compile") for n in names)
    print(
        f"{ahead} of {len(names)} lead by 0.9 or more; mean {mean:.2f}, "
        f"least {min(leads.values()):.2f}; compile lead {sooner:.2f}; {len(wrong)} differ"
    )
    return int(bool(wrong))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["draws", "workloads"])
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=300)
    parser.add_argument("--seeds", type=int, nargs="+", help="these seeds instead")
    parser.add_argument("--only", default="", help="the start of a family's or a workload's name")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seconds", type=float, help="for each case and runner, in each round")
    parser.add_argument("--show", type=int, default=40, help="how many of the worst leads")
    parser.add_argument("--child", choices=RUNNERS, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.seconds = options.seconds or (0.04 if options.suite == "draws" else 1)
    if options.child:
        return run_child(options)
    rounds = [{r: measure_in_child(r) for r in RUNNERS} for _ in range(options.rounds)]
    return report(rounds, options.show)


if __name__ == "__main__":
    sys.exit(main())
