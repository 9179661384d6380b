// A trace is UTF-8, even if the name of a source file is not.
// RUN: plait-run %s --random-inputs --profile=%t.json
// RUN: %python -c "import json; print(ascii(json.load(open('%t.json', encoding='utf-8'))))" | FileCheck %s
// CHECK: 'mod\xe8le \xe8 "\xed\xa0\x80.py:5:4'

func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = stablehlo.sine %x : tensor<8xf32> loc("mod\E8le \C3\A8 \22\ED\A0\80.py":5:4)
  return %0 : tensor<8xf32>
}
