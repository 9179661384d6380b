"""usage: in_environment.py NAME ARGUMENT...

Runs Python in the environment NAME of environments.txt, which is made if it is missing.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "plait-dev")


def find_python(version):
    if sys.version_info >= tuple(map(int, version.split("."))):
        return sys.executable
    found = shutil.which(f"python{version}")
    # A version manager's shim may exist and yet refuse to run.
    if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
        return found
    if not shutil.which("micromamba"):
        sys.exit(f"this test needs python{version}, or micromamba to install it")
    folder = CACHE / f"python{version}"
    if not (folder / "bin" / "python").exists():
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", f"python={version}"]
        subprocess.run([*create, "-p", folder], check=True)
    return folder / "bin" / "python"


def main():
    name, *arguments = sys.argv[1:]
    lines = Path(__file__).with_name("environments.txt").read_text().splitlines()
    version, *packages = next(line.split()[1:] for line in lines if line.startswith(name + " "))
    python, record = CACHE / name / "bin" / "python", CACHE / name / "installed"
    CACHE.mkdir(parents=True, exist_ok=True)
    # Tests may start side by side. The lock ends with the exec below.
    fcntl.flock(os.open(CACHE, os.O_RDONLY), fcntl.LOCK_EX)
    if not record.exists() or record.read_text() != " ".join(packages):
        print("installing", *packages, "into", CACHE / name, flush=True)
        subprocess.run([find_python(version), "-m", "venv", "--clear", CACHE / name], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-compile", *packages], check=True
        )
        record.write_text(" ".join(packages))
    os.execv(python, [python, *arguments])


if __name__ == "__main__":
    main()
