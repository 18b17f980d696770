#ifndef BLOCKCRS_BENCH_OPERATIONS_OPERATIONS_H_
#define BLOCKCRS_BENCH_OPERATIONS_OPERATIONS_H_

#include <vector>

#include "blockcrs/bench/harness/operations.h"

namespace blockcrs::bench {

// The columns up to which S is also made dense.
inline constexpr int kWidestDenseSchur = 5000;

std::vector<Operation> Conversions();
std::vector<Operation> Products();
std::vector<Operation> Eliminations();
std::vector<Operation> Steps();

// In the order in which they run.
inline std::vector<Operation> Operations() {
  std::vector<Operation> all = Conversions();
  for (const auto& more : {Products(), Eliminations(), Steps()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace blockcrs::bench

#endif  // BLOCKCRS_BENCH_OPERATIONS_OPERATIONS_H_
