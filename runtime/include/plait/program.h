/* Runs what plait-compile made, from C. Link Plait::runtime alone. */
#ifndef PLAIT_PROGRAM_H
#define PLAIT_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A loaded artifact, with a mesh of as many devices as it was compiled for. */
typedef struct PlaitProgram PlaitProgram;

/* A function that can fail returns one of these, or else NULL. */
typedef struct PlaitError PlaitError;
const char *plaitErrorMessage(const PlaitError *error);
void plaitFreeError(PlaitError *error);

/* Unless `signature` is NULL, it must be the artifact's, as its generated header has it. */
PlaitError *plaitLoadProgram(const char *path, const char *signature, PlaitProgram **program);
void plaitFreeProgram(PlaitProgram *program);

size_t plaitDeviceCount(const PlaitProgram *program);
size_t plaitArgumentCount(const PlaitProgram *program);
size_t plaitResultCount(const PlaitProgram *program);
/* The name that the source gives the argument, which may be empty; NULL if there is no such one. */
const char *plaitArgumentName(const PlaitProgram *program, size_t index);
/* Of a whole, row-major array, at the bounds of its dynamic dimensions; 0 if there is no such
 * array. */
size_t plaitArgumentBytes(const PlaitProgram *program, size_t index);
size_t plaitResultBytes(const PlaitProgram *program, size_t index);

/* Copies an argument to the devices once, for all later runs that pass NULL in its place. No run
 * may be under way. */
PlaitError *plaitBindArgument(PlaitProgram *program, size_t index, const void *data);

/* Binds each tensor of a safetensors file, or of the files of an index, to the argument of its
 * name. If one has no such argument, or another type, nothing is bound. */
PlaitError *plaitBindWeights(PlaitProgram *program, const char *path);

/* Takes and fills whole, row-major arrays. A NULL result is dropped. An argument is not copied if
 * it is whole on each device, or if one process splits it evenly along its first dimension. Threads
 * may run one program at once. */
PlaitError *plaitRun(const PlaitProgram *program, const void *const *arguments,
                     void *const *results);

/* For a program with dynamic dimensions. `sizes` has the size of each, in their order. */
size_t plaitDimensionCount(const PlaitProgram *program);
/* NULL if there is no such dimension. */
const char *plaitDimensionName(const PlaitProgram *program, size_t index);
/* Each returns the array's rank, and writes as much of its shape as `shape` has `room` for. */
size_t plaitArgumentShape(const PlaitProgram *program, size_t index, const int64_t *sizes,
                          int64_t *shape, size_t room);
size_t plaitResultShape(const PlaitProgram *program, size_t index, const int64_t *sizes,
                        int64_t *shape, size_t room);
/* As plaitRun, on arrays of those shapes, without any padding. */
PlaitError *plaitRunWithSizes(const PlaitProgram *program, const int64_t *sizes,
                              const void *const *arguments, void *const *results);

#ifdef __cplusplus
}
#endif

#endif
