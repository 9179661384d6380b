// The part of Open MPI's binary interface that Plait calls. It is declared here and loaded on
// demand, so that neither building nor running on one machine needs MPI.
#ifndef PLAIT_RUNTIME_CLUSTER_OPEN_MPI_H
#define PLAIT_RUNTIME_CLUSTER_OPEN_MPI_H

#include <absl/status/statusor.h>

namespace plait::runtime {

/// The functions are those of the MPI standard. MPI ends the job when one of them fails, so their
/// results say nothing. A null status is ignored.
struct OpenMpi {
  using Communicator = struct OpaqueCommunicator *;
  using Datatype = struct OpaqueDatatype *;
  using Request = struct OpaqueRequest *;
  using CopyHook = int (*)(Communicator, int key, void *state, void *in, void *out, int *keep);
  using DeleteHook = int (*)(Communicator, int key, void *value, void *state);

  static constexpr int kAnySource = -1, kThreadSerialized = 2, kThreadMultiple = 3;

  static absl::StatusOr<OpenMpi> load();

  Communicator world, self;
  Datatype byte;
  Request noRequest;

  int (*initialized)(int *flag);
  int (*finalized)(int *flag);
  int (*initThread)(int *argc, char ***argv, int wanted, int *provided);
  int (*queryThread)(int *provided);
  int (*finalize)();
  int (*commRank)(Communicator, int *rank);
  int (*commSize)(Communicator, int *size);
  int (*commDup)(Communicator, Communicator *copy);
  int (*commCreateKeyval)(CopyHook, DeleteHook, int *key, void *state);
  int (*commSetAttr)(Communicator, int key, void *value);
  int (*allgather)(const void *from, int, Datatype, void *to, int, Datatype, Communicator);
  int (*isend)(const void *from, int count, Datatype, int peer, int tag, Communicator, Request *);
  int (*irecv)(void *to, int count, Datatype, int peer, int tag, Communicator, Request *);
  int (*recv)(void *to, int count, Datatype, int peer, int tag, Communicator, void *status);
  int (*iprobe)(int peer, int tag, Communicator, int *flag, void *status);
  int (*testsome)(int count, Request *, int *completed, int *indices, void *statuses);
  int (*requestFree)(Request *);
};

} // namespace plait::runtime

#endif
