// Large constants keep their values, and take at most three times their size in memory.
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/large_constants.py
