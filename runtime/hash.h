// A hash that is the same in every process and release, which Abseil's is not.
#ifndef PLAIT_RUNTIME_HASH_H
#define PLAIT_RUNTIME_HASH_H

#include <cstdint>
#include <string_view>

namespace plait::runtime {

inline uint64_t fnv1a(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (char byte : bytes)
    hash = (hash ^ uint8_t(byte)) * 0x100000001b3;
  return hash;
}

} // namespace plait::runtime

#endif
