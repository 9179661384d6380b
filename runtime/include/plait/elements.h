// Reading single elements of any type. Meant for messages and checks, not for speed.
#ifndef PLAIT_ELEMENTS_H
#define PLAIT_ELEMENTS_H

#include "plait/types.h"

namespace plait {

/// The bitWidth() bits of a real element, extended with zeros.
uint64_t elementBits(DType type, const void *element);

/// The value of a real element. Only integers above 2^53 are rounded.
double elementValue(DType type, const void *element);

/// The element in the fewest digits that identify it: "true", "-3", "0.1", "(1, nan)".
std::string elementToString(DType type, const void *element);

} // namespace plait

#endif
