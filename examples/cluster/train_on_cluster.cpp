// Learns a position from a range sensor, from binary files that are never all in memory.
//
//     mpirun -n 2 train_on_cluster MODEL LOG.bin...

#include <iostream>

#include "cluster/binary_logs.hpp"
#include "predstate/automatic/fit.hpp"
#include "predstate/mpi.hpp"

namespace ps = predstate;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const ps::MpiCluster cluster;
  try {
    cluster.together([&] {
      ps::require(argc > 2, "usage: train_on_cluster MODEL LOG.bin...");
      const BinaryLogs logs({argv + 2, argv + argc}, {.input_names = {"range"}, .label_names = {"position"}},
                            &cluster);
      const ps::AnyModel model =
          ps::fit(logs, {.method = ps::Method::linear, .threads = 1, .cluster = &cluster});
      if (cluster.rank() == 0) {
        ps::save(model, argv[1]);
      }
    });
  } catch (const ps::Error& error) {
    if (cluster.rank() == 0) {
      std::cerr << error.what() << '\n';
    }
    return 1;
  }
}
