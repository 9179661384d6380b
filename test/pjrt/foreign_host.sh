#!/bin/bash
# usage: foreign_host.sh HOST PLUGIN LLVM_LIBRARY LLVM_TOOLS
set -euo pipefail

exported=$("$4/llvm-nm" --dynamic --defined-only --just-symbol-name "$2")
[[ $exported == GetPjrtApi ]] || { echo "the plugin exports: $exported" && exit 1; }
# A toolchain outside the system's folders, such as conda's, has the plugin search it for Abseil.
dynamic=$("$4/llvm-readelf" --dynamic "$2" | grep -vF "[$4/../lib]")
if grep -E 'NEEDED.*(LLVM|MLIR)|R(UN)?PATH' <<<"$dynamic"; then
  echo "the plugin is not self-contained" && exit 1
fi

# A lone copy, run from another folder, with no variable set. The tests' cache is out of its reach,
# so the host turns the cache off.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$2" "$folder/plugin.so"
cd /
env -i "$1" "$folder/plugin.so"
env -i "$1" "$folder/plugin.so" "$3"
