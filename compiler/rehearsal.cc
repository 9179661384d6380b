#include "compiler/rehearsal.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>

namespace plait {
namespace {

void setLimit(int resource, rlim_t value) {
  rlimit limit{value, value};
  setrlimit(resource, &limit);
}

/// Sends the size of the answer, and then its bytes.
[[noreturn]] void answer(absl::FunctionRef<std::string()> work, size_t inputBytes, int pipe) {
  // The host's crash handlers and standard error are not for this process.
  for (int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    std::signal(signal, SIG_DFL);
  close(STDERR_FILENO);

  // The allowances are guesses, many times what sound inputs need.
  size_t mappedPages = 0, seconds = 2 + (inputBytes >> 20);
  if (std::ifstream("/proc/self/statm") >> mappedPages)
    setLimit(RLIMIT_AS, mappedPages * getpagesize() + (size_t{1} << 30) + 100 * inputBytes);
  setLimit(RLIMIT_CORE, 0);
  setLimit(RLIMIT_CPU, seconds);
  alarm(30 * seconds);
  try {
    std::string bytes = work();
    size_t size = bytes.size();
    if (std::FILE *file = fdopen(pipe, "w")) {
      std::fwrite(&size, sizeof size, 1, file);
      std::fwrite(bytes.data(), 1, size, file);
      std::fclose(file);
    }
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

std::optional<std::string> receive(int pipe) {
  auto fill = [&](char *to, size_t count) {
    while (count > 0) {
      ssize_t got = TEMP_FAILURE_RETRY(read(pipe, to, count));
      if (got <= 0)
        return false;
      to += got;
      count -= got;
    }
    return true;
  };
  size_t size = 0;
  if (!fill(reinterpret_cast<char *>(&size), sizeof size))
    return std::nullopt;
  std::string bytes(size, 0);
  return fill(bytes.data(), size) ? std::optional(std::move(bytes)) : std::nullopt;
}

} // namespace

std::optional<std::string> rehearse(absl::FunctionRef<std::string()> work, size_t inputBytes) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return work();
  pid_t child = fork();
  if (child == 0)
    answer(work, inputBytes, ends[1]);
  close(ends[1]);
  std::optional<std::string> bytes = receive(ends[0]);
  close(ends[0]);
  if (child < 0)
    return work();
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return bytes;
}

} // namespace plait
