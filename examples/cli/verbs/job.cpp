#include "cli/verbs/job.hpp"

#include <sched.h>

#include <cstdlib>
#include <iostream>

#include "predstate/core/error.hpp"
#ifdef PREDSTATE_WITH_MPI
#include "predstate/mpi.hpp"
#endif

namespace predstate::cli {
namespace {

/// As Open MPI, MPICH and Slurm announce it; null without a launcher.
const char* launched_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name)) {
      return rank;
    }
  }
  return nullptr;
}

#ifdef PREDSTATE_WITH_MPI
int cores_for_one_of(int ranks) {
  int cores = static_cast<int>(std::thread::hardware_concurrency()) / ranks;
#ifdef CPU_COUNT
  if (cpu_set_t bound; sched_getaffinity(0, sizeof bound, &bound) == 0) {
    cores = std::min(cores, CPU_COUNT(&bound));
  }
#endif
  return std::max(cores, 1);
}

Job start_mpi() {
  static const MpiCluster cluster;
  return {.cluster = cluster.size() > 1 ? &cluster : nullptr,
          .threads = cores_for_one_of(cluster.ranks_on_machine()),
          .together = [](const std::function<void()>& stage) {
            try {
              cluster.together(stage);
            } catch (const Error&) {
              std::cerr.setstate(cluster.rank() == 0 ? std::ios::goodbit : std::ios::failbit);
              throw;
            }
          }};
}
#else
Job start_mpi() { return {}; }
#endif

}  // namespace

Job Job::join() {
  const char* rank = launched_rank();
  if (rank == nullptr) {
    return {};
  }
  Job job = start_mpi();
  require(job.cluster != nullptr || std::string_view(rank) == "0",
          "this predstate was built without MPI, or with another MPI than the launcher's; rebuild it, or run "
          "it without mpirun");
  return job;
}

}  // namespace predstate::cli
