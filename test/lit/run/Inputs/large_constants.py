"""Runs programs that embed their weights, in each way that a file can."""

import subprocess
import sys
from pathlib import Path

import numpy as np

# Enough for the weights to be packed.
ROWS = 48
# A child of this process would start with this one's peak.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def write_programs(weights):
    shape = "x".join(map(str, weights.shape))
    x, w = f"tensor<{ROWS}x{len(weights)}xf32>", f"tensor<{shape}xf32>"
    y, digits = f"tensor<{ROWS}x{weights.shape[1]}xf32>", weights.tobytes().hex().upper()

    def function(value):
        return f"""// An odd " in a comment.
            func.func @main(%x: {x}) -> {y} {{
              %w = stablehlo.constant {value} : {w}
              %y = stablehlo.dot %x, %w : ({x}, {w}) -> {y}
              return %y : {y}
            }}"""

    resources = f'{{-# dialect_resources: {{builtin: {{w.0: "0x04000000{digits}"}}}} #-}}'
    Path("literal.mlir").write_text(function(f'dense<"0x{digits}">'))
    Path("resource.mlir").write_text(f"{function('dense_resource<w.0>')}\n{resources}")
    for name in ("literal", "resource"):
        convert = ["plait-opt", f"{name}.mlir", "--emit-bytecode", "-o", f"{name}.mlirbc"]
        subprocess.run(convert, check=True)
    return ["literal.mlir", "resource.mlir", "literal.mlirbc", "resource.mlirbc"]


def peaks_for(weights):
    np.save("x.npy", np.ones((ROWS, len(weights)), np.float32))
    for program in write_programs(weights):
        command = ["plait-run", program, "--inputs=x.npy", "--outputs=y.npy", "--no-cache"]
        printed = subprocess.check_output([sys.executable, "-c", MEASURE, *command])
        np.testing.assert_array_equal(np.load("y.npy")[0], weights.sum(axis=0))
        Path(program).unlink()
        yield int(printed.split()[-1])


def refuses(value, type_, message):
    text = f"""func.func @main() -> {type_} {{
      %w = stablehlo.constant {value} : {type_}
      return %w : {type_} }}"""
    run = subprocess.run(["plait-run", "-"], input=text, capture_output=True, text=True)
    assert run.returncode == 1 and "<stdin>:2:" in run.stderr and message in run.stderr, run.stderr


draw = np.random.default_rng(0)
small, large = (draw.integers(-9, 9, (rows, 4099)).astype(np.float32) for rows in (16, 3001))
for least, most in zip(list(peaks_for(small)), peaks_for(large), strict=True):
    print(f"{(most - least) / large.nbytes:.2f} times the constant")
    assert most - least <= 3 * large.nbytes

refuses(f'dense<"0x{"00" * 40000}">', "tensor<10001xf32>", "40000 bytes")
refuses(f'dense<"0x{"00" * 40000}0G">', "tensor<40001xi8>", "hex digits")
