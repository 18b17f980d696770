#ifndef BLOCKCRS_TESTS_SUPPORT_OUTPUT_H_
#define BLOCKCRS_TESTS_SUPPORT_OUTPUT_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/span.h"
#include "blockcrs/sparse/types/crs_arrays.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/poison.h"

// A caller's own output arrays. The context must poison its memory.
namespace blockcrs::test {

// Has guard elements on both sides, and starts `misalignment` elements after an
// aligned address.
template <typename T>
class Output {
 public:
  Output(const Context& context, int64_t size, int misalignment = 0)
      : context_(context),
        buffer_(context, kGuard + misalignment + size + kGuard),
        span_(buffer_.span().subspan(kGuard + misalignment, size)) {}

  Span<T> span() const { return span_; }

  // Whether it starts with `expected`, and all around that is still poison.
  ::testing::AssertionResult Holds(const std::vector<T>& expected,
                                   const char* what = "values") const {
    std::vector<T> all = ToHost(context_, buffer_);
    const auto begin = all.begin() + (span_.data() - buffer_.data());
    const auto end = begin + static_cast<int64_t>(expected.size());
    ::testing::AssertionResult result =
        SameBits(std::vector<T>(begin, end), expected, what);
    if (!result) return result;
    all.erase(begin, end);
    return SameBits(all, std::vector<T>(all.size(), Poison<T>()), "guards")
           << ", around the " << what;
  }

  ::testing::AssertionResult Untouched() const { return Holds({}); }

 private:
  static constexpr int64_t kGuard = 64;

  Context context_;
  Buffer<T> buffer_;
  Span<T> span_;
};

template <typename Index>
struct StructureOutput {
  // With room for exactly `like`.
  StructureOutput(const Context& context, const HostCrs& like,
                  int misalignment = 0)
      : row_offsets(context, like.num_rows + 1, misalignment),
        columns(context, like.row_offsets.back(), misalignment) {}

  StructureArrays arrays() const {
    return {row_offsets.span(), columns.span()};
  }

  ::testing::AssertionResult Holds(const HostCrs& expected) const {
    const ::testing::AssertionResult result =
        row_offsets.Holds(Cast<Index>(expected.row_offsets), "row_offsets");
    return result ? columns.Holds(Cast<Index>(expected.columns), "columns")
                  : result;
  }

  ::testing::AssertionResult Untouched() const { return Holds({}); }

  Output<Index> row_offsets;
  Output<Index> columns;
};

}  // namespace blockcrs::test

#endif  // BLOCKCRS_TESTS_SUPPORT_OUTPUT_H_
