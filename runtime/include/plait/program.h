/* Runs what plait-compile made, from C. Link Plait::runtime alone. */
#ifndef PLAIT_PROGRAM_H
#define PLAIT_PROGRAM_H

#include <stddef.h>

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
/* Of a whole, row-major array; 0 if there is no such array. */
size_t plaitArgumentBytes(const PlaitProgram *program, size_t index);
size_t plaitResultBytes(const PlaitProgram *program, size_t index);

/* Copies an argument to the devices once, for all later runs that pass NULL in its place. No run
 * may be under way. */
PlaitError *plaitBindArgument(PlaitProgram *program, size_t index, const void *data);

/* Takes and fills whole, row-major arrays. A NULL result is dropped. An argument at a multiple of
 * 64 bytes is not copied if it is whole on each device, or if one process splits it evenly along
 * its first dimension into multiples of 64 bytes. Threads may run one program at once. */
PlaitError *plaitRun(const PlaitProgram *program, const void *const *arguments,
                     void *const *results);

#ifdef __cplusplus
}
#endif

#endif
