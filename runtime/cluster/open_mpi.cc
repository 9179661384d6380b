#include "runtime/cluster/open_mpi.h"

#include <absl/strings/str_cat.h>
#include <dlfcn.h>

namespace plait::runtime {

absl::StatusOr<OpenMpi> OpenMpi::load() {
  auto failure = [](const char *cause) {
    return absl::FailedPreconditionError(absl::StrCat(
        "this process was started as one of several ranks, but cannot load Open MPI (", cause,
        "). Put its folder in LD_LIBRARY_PATH, or set PLAIT_NO_MPI=1 to have each "
        "process work alone"));
  };
  // Open MPI's own plugins look for its symbols in the global scope.
  void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    return failure(dlerror());
  const char *missing = nullptr;
  // Not dlsym(library): a program that links MPI may hold the only live copies of its variables.
  auto bind = [&]<typename T>(T &member, const char *name) {
    member = reinterpret_cast<T>(dlsym(RTLD_DEFAULT, name));
    missing = member ? missing : name;
  };
  OpenMpi mpi = {};
  bind(mpi.world, "ompi_mpi_comm_world");
  bind(mpi.self, "ompi_mpi_comm_self");
  bind(mpi.byte, "ompi_mpi_byte");
  bind(mpi.noRequest, "ompi_request_null");
  bind(mpi.initialized, "MPI_Initialized");
  bind(mpi.finalized, "MPI_Finalized");
  bind(mpi.initThread, "MPI_Init_thread");
  bind(mpi.queryThread, "MPI_Query_thread");
  bind(mpi.finalize, "MPI_Finalize");
  bind(mpi.commRank, "MPI_Comm_rank");
  bind(mpi.commSize, "MPI_Comm_size");
  bind(mpi.commDup, "MPI_Comm_dup");
  bind(mpi.commCreateKeyval, "MPI_Comm_create_keyval");
  bind(mpi.commSetAttr, "MPI_Comm_set_attr");
  bind(mpi.allgather, "MPI_Allgather");
  bind(mpi.isend, "MPI_Isend");
  bind(mpi.irecv, "MPI_Irecv");
  bind(mpi.recv, "MPI_Recv");
  bind(mpi.iprobe, "MPI_Iprobe");
  bind(mpi.testsome, "MPI_Testsome");
  bind(mpi.requestFree, "MPI_Request_free");
  if (missing)
    return failure(absl::StrCat("it has no ", missing).c_str());
  return mpi;
}

} // namespace plait::runtime
