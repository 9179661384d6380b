"""The model of docs/cluster.md: checks it against two ranks, and projects it to 1,024 hosts.

`choose` checks that the plan which automatic sharding prefers is also the fastest one measured.

Run it from the project's root. --rate needs root, and limits the loopback interface of a network
namespace that it makes.
"""

import argparse
import json
import math
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "python"))
from launch import mpirun, output_of

RUN, BENCHMARK = "build/bin/plait-run", "build/test/all_reduce_benchmark"


@dataclass
class Step:
    """What the partitioner counts for one device."""

    file: Path
    flops: int
    bytes_sent: int
    collectives: int


# For each strategy, the shardings of the batch, and of the weights of even and odd layers.
WHOLE, ROWS, COLUMNS = "[{}, {}]", '[{"data"}, {}]', '[{}, {"data"}]'
STRATEGIES = {
    "data": (ROWS, WHOLE, WHOLE),
    "fully sharded": (ROWS, ROWS, ROWS),
    "tensor": (WHOLE, COLUMNS, ROWS),
    "automatic": (None, None, None),
}


def make_step(folder, devices, width, layers, rows, strategy):
    """One step of gradient descent on a perceptron, with `rows` examples for each device."""
    matrix, batch = f"tensor<{width}x{width}xf32>", f"tensor<{rows * devices}x{width}xf32>"
    of_batch, *of_weights = STRATEGIES[strategy]

    def sharded(type, dims, *more):
        attributes = [f"sdy.sharding = #sdy.sharding<@mesh, {dims}>"] if dims else []
        return f"{type} {{{', '.join([*attributes, *more])}}}"

    def dot(name, a, b, dims, types):
        return f"%{name} = stablehlo.dot_general %{a}, %{b}, contracting_dims = {dims} : {types}"

    forward, outer = f"({batch}, {matrix}) -> {batch}", f"({batch}, {batch}) -> {matrix}"
    lines = []
    for i in range(layers):
        lines.append(dot(f"y{i}", f"x{i}", f"w{i}", "[1] x [0]", forward))
        lines.append(f"%x{i + 1} = stablehlo.tanh %y{i} : {batch}")
    lines.append(f"%d{layers} = stablehlo.subtract %x{layers}, %x0 : {batch}")
    for i in reversed(range(layers)):
        lines.append(f"%s{i} = stablehlo.multiply %x{i + 1}, %x{i + 1} : {batch}")
        lines.append(f"%t{i} = stablehlo.multiply %d{i + 1}, %s{i} : {batch}")
        lines.append(f"%e{i} = stablehlo.subtract %d{i + 1}, %t{i} : {batch}")
        lines.append(dot(f"g{i}", f"x{i}", f"e{i}", "[0] x [0]", outer))
        lines.append(dot(f"d{i}", f"e{i}", f"w{i}", "[1] x [1]", forward))
        lines.append(f"%n{i} = stablehlo.subtract %w{i}, %g{i} : {matrix}")
    weights = [of_weights[i % 2] for i in range(layers)]
    file = folder / f"{devices}-{width}-{rows}-{strategy}.mlir"
    file.write_text(
        f'sdy.mesh @mesh = <["data"={devices}]>\n'
        f"func.func @main(%x0: {sharded(batch, of_batch)}, "
        + ", ".join(
            f"%w{i}: {sharded(matrix, w, 'jax.buffer_donor = true')}" for i, w in enumerate(weights)
        )
        + f") -> ({', '.join(sharded(matrix, w) for w in weights)}) {{\n"
        + "\n".join(lines)
        + f"\nreturn {', '.join(f'%n{i}' for i in range(layers))} : {', '.join([matrix] * layers)}"
        + "\n}\n"
    )
    figures = json.loads(output_of(RUN, file, "--explain=" + str(folder / "page.html"), "--json"))
    graph = output_of("build/bin/plait-opt", file, "--plait-graph-pipeline")
    collectives = len(re.findall(r"plait\.(all_|reduce_scatter|permute)", graph))
    return Step(file, figures["flops_per_device"], figures["bytes_sent_per_device"], collectives)


def bounds(step, hosts, compute, latency, bandwidth):
    """Seconds with full overlap, and with none."""
    rounds = math.ceil(math.log(hosts, 4) - 1e-9) * 2 * (step.collectives + 1)
    network = rounds * latency + step.bytes_sent / bandwidth
    return max(compute, network), compute + network


def seconds_of(launcher, file):
    command = [*launcher, RUN, file, "--random-inputs", "--benchmark", "--json", "--threads=1"]
    return json.loads(output_of(*command))["run_ms_median"] / 1e3


def measure_link(launcher):
    """Latency and bandwidth. Each of two ranks sends as many bytes as their all-reduce has."""
    times = dict(np.loadtxt(output_of(*launcher, BENCHMARK, "plait", 4 << 20).splitlines()))
    return times[4] / 1e6, (4 << 20) / times[4 << 20] * 1e6


def slow_loopback(rate):
    shape = f"ip link set lo up && tc qdisc add dev lo root tbf rate {rate} burst 256k limit 32m"
    return ["unshare", "-n", "sh", "-c", shape + ' && exec "$@"', "-", *mpirun(2, "tcp")]


def choose(folder, rate):
    launcher = slow_loopback(rate) if rate else mpirun(2, "tcp")
    latency, bandwidth = measure_link(launcher)
    alone = make_step(folder, 1, 1024, 4, 512, "data")
    flops = alone.flops / seconds_of(mpirun(2), alone.file)
    print(f"{flops / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.2f} GB/s, {latency * 1e6:.0f} µs")
    print("| Width | Batch | Plan | Model, ms | Measured, ms |")
    machine = f"{{flops = {flops:e}, links = {{data = array<f64: {bandwidth:e}, {latency:e}>}}}}"
    for width, rows in [(2048, 32), (256, 4096), (1024, 256), (1024, 2048)]:
        plans = {}
        for strategy in STRATEGIES:
            # Once every value is annotated, the search has nothing to choose, and only prices.
            file = make_step(folder, 2, width, 4, rows, strategy).file
            file.write_text(
                f"module attributes {{plait.machine = {machine}}} {{\n{file.read_text()}}}\n"
            )
            passes = ["--plait-import", "--plait-simplify", "--plait-auto-shard=mesh=data=2"]
            if strategy != "automatic":
                passes.insert(2, "--plait-propagate-shardings")
            file.write_text(output_of("build/bin/plait-opt", file, *passes))
            amount, unit = re.search(r"chosen: (\S+) (\w+)", file.read_text()).groups()
            plans[strategy] = file, float(amount) * {"s": 1e3, "ms": 1, "us": 1e-3}[unit]
        rounds = [[seconds_of(launcher, file) for file, _ in plans.values()] for _ in range(3)]
        for (strategy, (_, model)), measured in zip(
            plans.items(), np.median(rounds, axis=0), strict=True
        ):
            print(
                f"| {width} | {2 * rows} | {strategy} | {model:.0f} | {measured * 1e3:.0f} |",
                flush=True,
            )


def check(folder, rate):
    links = {"shared memory": mpirun(2), "TCP": mpirun(2, "tcp")}
    if rate:
        links[f"TCP, {rate}"] = slow_loopback(rate)
    print("| Link | Weights | Rows | Compute, ms | Model, ms | Measured, ms |")
    speeds = {name: measure_link(launcher) for name, launcher in links.items()}
    for rows, strategy in [(128, "data"), (512, "data"), (512, "fully sharded")]:
        step, share = (make_step(folder, devices, 1024, 4, rows, strategy) for devices in (2, 1))
        # Two ranks that each run one device's share alone load the machine as the job does.
        jobs = [(mpirun(2), share.file), *((launcher, step.file) for launcher in links.values())]
        compute, *times = np.median([[seconds_of(*job) for job in jobs] for _ in range(5)], axis=0)
        for (name, speed), measured in zip(speeds.items(), times, strict=True):
            least, most = bounds(step, 2, compute * step.flops / share.flops, *speed)
            print(
                f"| {name} | {strategy} | {rows} | {compute * 1e3:.0f} "
                f"| {least * 1e3:.0f} to {most * 1e3:.0f} | {measured * 1e3:.0f} |"
            )
    for name, (latency, bandwidth) in speeds.items():
        print(f"{name}: {latency * 1e6:.1f} µs, {bandwidth / 1e9:.2f} GB/s")


def project(folder, flops_per_second):
    print("| Hosts | Weights | GFLOP | MB sent | 10 Gbit/s, 30 µs | 100 Gbit/s, 3 µs |")
    for strategy in ("data", "fully sharded"):
        for hosts in (1, 4, 16, 64, 256, 1024):
            step = make_step(folder, hosts, 4096, 8, 2048, strategy)
            cells = [
                "{:.2f} to {:.2f}".format(
                    *bounds(step, hosts, step.flops / flops_per_second, *link)
                )
                for link in [(30e-6, 10e9 / 8), (3e-6, 100e9 / 8)]
            ]
            print(
                f"| {hosts} | {strategy} | {step.flops / 1e9:.0f} "
                f"| {step.bytes_sent / 1e6:.0f} | {' | '.join(cells)} |"
            )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("action", choices=["check", "choose", "project"])
parser.add_argument("--rate", help="also check on a link of this rate, such as 4gbit")
parser.add_argument("--tflops", type=float, default=2, help="what a projected host sustains")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    if options.action == "check":
        check(Path(scratch), options.rate)
    elif options.action == "choose":
        choose(Path(scratch), options.rate)
    else:
        project(Path(scratch), options.tflops * 1e12)
