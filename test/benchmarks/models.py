#!/usr/bin/env python3
"""Times pretrained models under eager PyTorch, Inductor, ONNX Runtime, OpenVINO and Plait.

It needs the package plait, and torch, transformers, onnxscript, onnxruntime and openvino. Every
runner has a process of its own, an empty cache and frozen weights, computes in f32, and is checked
against eager PyTorch.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from race import PEER_ENVIRONMENT, fastest

sys.path.append(str(Path(__file__).parents[1] / "python"))

RUNNERS = ("eager", "inductor", "onnxruntime", "openvino", "plait")
THREADS = len(os.sched_getaffinity(0))


def export(name, batch, folder):
    import torch
    from pretrained import load

    model, x = load(name, batch)
    with torch.no_grad():
        np.savez(folder / "example.npz", x=x, y=model(x))
        torch.onnx.export(model, (x,), folder / "model.onnx", input_names=["x"], verbose=False)


def prepare(runner, name, batch, folder, autotunes):
    """A function that runs the model on its example."""
    x = np.load(folder / "example.npz")["x"]
    if runner == "onnxruntime":
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
        return lambda: session.run(None, {"x": x})[0]
    if runner == "openvino":
        import openvino

        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": THREADS}
        settings |= {"ENABLE_HYPER_THREADING": True}
        compiled = openvino.compile_model(folder / "model.onnx", "CPU", settings)
        return lambda: compiled(x)[0]

    import torch
    from pretrained import load

    torch.set_grad_enabled(False)
    torch.set_num_threads(THREADS)
    model, x = load(name, batch)
    if runner == "inductor":
        model = torch.compile(model, mode="max-autotune" if autotunes else "default")
    elif runner == "plait":
        options = {"freeze": True, "fallback": False, "max_autotune": autotunes}
        model = torch.compile(model, backend="plait", options=options)
    return lambda: model(x).numpy()


def measure(options):
    name, batch = options.models[0], options.batches[0]
    if options.child == "export":
        return export(name, batch, options.folder)
    run = prepare(options.child, name, batch, options.folder, options.max_autotune)
    start = time.perf_counter()
    result = run()
    first = time.perf_counter() - start
    np.testing.assert_allclose(result, np.load(options.folder / "example.npz")["y"], 0, 2e-3)
    print(json.dumps([fastest(run, options.seconds), first]))


def run_apart(child, name, batch, folder, options):
    with tempfile.TemporaryDirectory() as cache:
        variables = {"PLAIT_CACHE_DIR": cache, "TORCHINDUCTOR_CACHE_DIR": cache}
        variables |= {"TORCHINDUCTOR_FREEZING": "1"} | PEER_ENVIRONMENT
        flags = [f"--child={child}", f"--batches={batch}", f"--folder={folder}"]
        flags += [f"--seconds={options.seconds}", *["--max-autotune"] * options.max_autotune]
        command = [sys.executable, __file__, name, *flags]
        return subprocess.check_output(command, env=os.environ | variables).splitlines()


def compare(name, batch, options):
    """For each runner, the seconds of its fastest call and of its first."""
    with tempfile.TemporaryDirectory() as folder:
        run_apart("export", name, batch, folder, options)
        rounds = [
            [json.loads(run_apart(r, name, batch, folder, options)[-1]) for r in options.runners]
            for _ in range(options.rounds)
        ]
    return dict(zip(options.runners, np.min(rounds, axis=0), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["gpt2", "distilbert", "resnet", "vit"])
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=RUNNERS)
    parser.add_argument("--max-autotune", action="store_true", help="for Inductor and Plait")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return measure(options)
    leads = []
    for name in options.models:
        for batch in options.batches:
            times = compare(name, batch, options)
            row = [f"{r} {1e3 * run:.1f} ms (first {t:.1f} s)" for r, (run, t) in times.items()]
            if "plait" in times and len(times) > 1:
                ours = times.pop("plait")[0]
                leads.append(min(run for run, _ in times.values()) / ours)
                row.append(f"lead {leads[-1]:.2f}")
            print(f"{name}, batch {batch}:", "; ".join(row), flush=True)
    if leads:
        print(f"lead: mean {geometric_mean(leads):.2f}, least {min(leads):.2f}")


if __name__ == "__main__":
    main()
