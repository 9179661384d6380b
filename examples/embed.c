/* Runs an exported text encoder at any length, with the runtime alone.
 * usage: plait-embed MODEL.so WEIGHTS.safetensors < tokens
 * The model's first argument has int64 tokens, its only dynamic dimension is their number, and its
 * one result is float32. Each line of tokens gives one line of results. */
#include "plait/program.h"

#include <stdio.h>
#include <stdlib.h>

enum { kMaxArguments = 1024, kMaxRank = 8, kMaxTokens = 8192 };

static void check(PlaitError *error) {
  if (error) {
    fprintf(stderr, "%s\n", plaitErrorMessage(error));
    exit(1);
  }
}

static int64_t parseTokens(const char *line, int64_t *tokens) {
  int64_t count = 0;
  for (char *end = NULL; count < kMaxTokens; line = end, ++count) {
    tokens[count] = strtoll(line, &end, 10);
    if (end == line)
      break;
  }
  return count;
}

int main(int argc, char **argv) {
  static int64_t tokens[kMaxTokens];
  static char line[21 * kMaxTokens];
  /* NULL stands for a bound weight. */
  static const void *arguments[kMaxArguments] = {tokens};
  if (argc != 3) {
    fprintf(stderr, "usage: plait-embed MODEL.so WEIGHTS.safetensors < tokens\n");
    return 1;
  }
  PlaitProgram *program = NULL;
  check(plaitLoadProgram(argv[1], NULL, &program));
  if (plaitDimensionCount(program) != 1 || plaitResultCount(program) != 1 ||
      plaitArgumentCount(program) > kMaxArguments) {
    fprintf(stderr, "%s: this is no encoder with one dynamic dimension and one result\n", argv[1]);
    return 1;
  }
  check(plaitBindWeights(program, argv[2]));

  float *result = malloc(plaitResultBytes(program, 0));
  void *results[] = {result};
  while (fgets(line, sizeof line, stdin)) {
    int64_t length = parseTokens(line, tokens), shape[kMaxRank], count = 1;
    check(plaitRunWithSizes(program, &length, arguments, results));
    size_t rank = plaitResultShape(program, 0, &length, shape, kMaxRank);
    for (size_t dim = 0; dim < rank && dim < kMaxRank; ++dim)
      count *= shape[dim];
    for (int64_t i = 0; i < count; ++i)
      printf("%.9g%c", result[i], i + 1 < count ? ' ' : '\n');
  }
  free(result);
  plaitFreeProgram(program);
  return 0;
}
