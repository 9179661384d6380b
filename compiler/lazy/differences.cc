#include "compiler/lazy/differences.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

namespace plait::lazy {
namespace {

std::string located(SourceLine line, const std::string &text) {
  return line.file ? absl::StrCat(line.toString(), ": ", text) : text;
}

std::string describe(const Instruction &instruction) {
  std::string text = absl::StrCat(*instruction.function ? instruction.function : "",
                                  *instruction.function ? " " : "", instruction.name(), "(");
  absl::StrAppend(&text,
                  absl::StrJoin(instruction.operands, ", ",
                                [](std::string *out, Slot slot) {
                                  absl::StrAppend(out, slot < 0 ? "argument " : "op ",
                                                  slot < 0 ? ~slot : slot);
                                }),
                  ")");
  for (const Shape &attribute : instruction.attributes)
    absl::StrAppend(&text, " [", absl::StrJoin(attribute, ", "), "]");
  if (instruction.op == Op::Constant || (instruction.primitive && instruction.bits != 0))
    absl::StrAppend(&text, " 0x", absl::Hex(instruction.bits));
  if (instruction.op == Op::Shard)
    absl::StrAppend(&text, " ", instruction.sharding->toString());
  return absl::StrCat(text, " of type ", instruction.type.toString());
}

SourceLine firstUse(const Graph &graph, size_t input) {
  for (const Instruction &instruction : graph.instructions)
    if (std::ranges::count(instruction.operands, ~static_cast<Slot>(input)) > 0)
      return instruction.line;
  return {};
}

std::string change(const std::string &subject, const std::string &before, const std::string &now) {
  return absl::StrCat(subject, " was ", before, ", and is now ", now);
}

template <typename Part>
bool differ(const Part &a, const Part &b) {
  std::string first, second;
  appendKey(first, a);
  appendKey(second, b);
  return first != second;
}

/// The first difference, or nothing if there is none.
std::string compare(const Graph &before, const Graph &now) {
  if (before.key == now.key)
    return "";
  for (size_t i = 0; i < std::min(before.inputs.size(), now.inputs.size()); ++i)
    if (before.inputs[i] != now.inputs[i])
      return located(firstUse(now, i),
                     change(absl::StrCat("argument ", i), before.inputs[i].toString(),
                            now.inputs[i].toString()));
  size_t count = now.instructions.size(), oldCount = before.instructions.size();
  for (size_t i = 0; i < std::min(oldCount, count); ++i) {
    const Instruction &old = before.instructions[i], &fresh = now.instructions[i];
    if (differ(old, fresh))
      return located(fresh.line, change(absl::StrCat("op ", i), describe(old), describe(fresh)));
    for (size_t r = 0; r < fresh.regions.size(); ++r)
      if (std::string inner = compare(*old.regions[r], *fresh.regions[r]); !inner.empty())
        return inner;
  }
  if (count != oldCount)
    return located(count > 0 ? now.instructions.back().line : SourceLine(),
                   change("the number of ops", absl::StrCat(oldCount), absl::StrCat(count)));
  return change("the list of ops whose values are still in use",
                absl::StrJoin(before.outputs, ", "), absl::StrJoin(now.outputs, ", "));
}

std::string compare(const ProgramSource &before, const ProgramSource &now) {
  auto meshOf = [](const ProgramSource &s) { return s.mesh ? s.mesh->toString() : "absent"; };
  if (std::string difference = compare(*before.graph, *now.graph); !difference.empty())
    return difference;
  if (meshOf(before) != meshOf(now))
    return change("the mesh", meshOf(before), meshOf(now));
  auto text = [](const Sharding *sharding) { return sharding ? sharding->toString() : "open"; };
  for (size_t i = 0; i < now.shardings.size(); ++i)
    if (differ(before.shardings[i].get(), now.shardings[i].get()))
      return located(firstUse(*now.graph, i),
                     change(absl::StrCat("the sharding of argument ", i),
                            text(before.shardings[i].get()), text(now.shardings[i].get())));
  auto state = [](bool isOn) { return isOn ? "on" : "off"; };
  if (before.runsChecks != now.runsChecks)
    return change("checking indices during the run", state(before.runsChecks),
                  state(now.runsChecks));
  if (before.maxAutotune == now.maxAutotune)
    return "it is planned for another memory limit, other links or automatic sharding";
  return change("max-autotune", state(before.maxAutotune), state(now.maxAutotune));
}

/// Counts the positions at which the graphs have the same op, less those at which they do not.
/// Ties go to equal lines, and then to equal types.
std::array<int64_t, 3> similarity(const Graph &a, const Graph &b) {
  size_t common = std::min(a.instructions.size(), b.instructions.size());
  std::array<int64_t, 3> score{-std::abs(a.weight - b.weight), 0, 0};
  for (size_t i = 0; i < common; ++i) {
    const Instruction &x = a.instructions[i], &y = b.instructions[i];
    score[0] += x.op == y.op && x.primitive == y.primitive ? 1 : -1;
    score[1] += x.line == y.line ? 1 : 0;
    score[2] += x.type == y.type ? 1 : 0;
  }
  return score;
}

bool relocateIn(std::string &message, const Graph &compiled, const Graph &run) {
  for (size_t i = 0; i < compiled.instructions.size(); ++i) {
    const Instruction &old = compiled.instructions[i], &fresh = run.instructions[i];
    if (old.line.file && fresh.line.file &&
        absl::StrReplaceAll({{old.line.toString() + ":", fresh.line.toString() + ":"}}, &message))
      return true;
    for (size_t r = 0; r < old.regions.size(); ++r)
      if (relocateIn(message, *old.regions[r], *fresh.regions[r]))
        return true;
  }
  return false;
}

/// The line of the op with the largest result, which is the likeliest to have exhausted memory.
SourceLine largestOp(const Graph &graph) {
  auto largest = std::ranges::max_element(graph.instructions, {},
                                          [](const Instruction &i) { return i.type.byteSize(); });
  return largest == graph.instructions.end() ? currentLine() : largest->line;
}

} // namespace

std::string describeNovelty(const ProgramSource &source, std::span<const ProgramSource> earlier) {
  auto nearest = std::ranges::max_element(earlier, {}, [&](const ProgramSource &other) {
    return similarity(*other.graph, *source.graph);
  });
  return nearest == earlier.end() ? "it was the first program" : compare(*nearest, source);
}

absl::Status relocate(const absl::Status &error, const Graph &compiled, const Graph &run) {
  std::string message(error.message());
  if (!relocateIn(message, compiled, run))
    message = located(absl::IsResourceExhausted(error) ? largestOp(run) : currentLine(), message);
  return {error.code(), message};
}

} // namespace plait::lazy
