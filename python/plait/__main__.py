"""Tells a C compiler or CMake where the runtime library is."""

import argparse
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m plait", description=__doc__)
    parser.add_argument(
        "--prefix",
        action="store_true",
        required=True,
        help="print the folder that holds include/plait/program.h and lib/libplait_runtime.so",
    )
    parser.parse_args()
    print(Path(__file__).parent)


if __name__ == "__main__":
    main()
