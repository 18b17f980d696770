// Every shape through every way of converting it, compared exactly.

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/support/compare.h"
#include "blockcrs/tests/support/fixture.h"
#include "blockcrs/tests/support/oracle.h"
#include "blockcrs/tests/support/output.h"
#include "blockcrs/tests/support/shape.h"
#include "blockcrs/tests/support/shapes.h"

namespace blockcrs::test {
namespace {

// Counting values that float cannot hold, so that narrowing has to round.
template <typename Source>
std::vector<Source> InexactValues(const Shape& shape) {
  std::vector<double> values = CountingValues(shape);
  for (double& value : values) value += 1.0 / 3;
  return Cast<Source>(values);
}

// Distinct NaNs, signalling and quiet, among -0.0, infinities and subnormals.
template <typename Scalar, typename Bits>
std::vector<Scalar> OddValues(const Shape& shape, Bits infinity) {
  constexpr Bits kSign = Bits{1} << ((8 * sizeof(Bits)) - 1);
  std::vector<Scalar> values(NumValues(shape));
  for (size_t i = 0; i < values.size(); ++i) {
    const auto n = static_cast<Bits>(i + 1);
    const std::array<Bits, 5> bits = {infinity | n, kSign, ~n, n, infinity};
    std::memcpy(&values[i], &bits[i % bits.size()], sizeof(Bits));
  }
  return values;
}

// The values of `s` times the scale of each one's column in the whole layout.
template <typename Scalar, typename Source, typename Factor>
std::vector<Scalar> Scaled(const Selected& s, const std::vector<Source>& values,
                           const std::vector<Factor>& scale) {
  std::vector<double> scaled = Cast<double>(values);
  for (const PlacedCell& cell : CellsOf(s.shape)) {
    for (int32_t r = 0; r < cell.rows; ++r) {
      for (int32_t c = 0; c < cell.cols; ++c) {
        scaled[cell.PositionOf(r, c)] *= scale[cell.col + c];
      }
    }
  }
  return Gather<Scalar>(s.expected, scaled);
}

class ConversionTest : public ShapeTest {
 protected:
  template <typename Index>
  void CheckStructure(const Selected& s, int misalignment) {
    const StructureOutput<Index> out(context(), s.expected, misalignment);
    WriteStructure(s.layout, s.selection, out.arrays());
    ASSERT_TRUE(out.Holds(s.expected))
        << sizeof(Index) << "-byte indices, misaligned by " << misalignment;
  }

  template <typename Index>
  void CheckStructures(const Split& s, int misalignment) {
    const StructureOutput<Index> e(context(), s.e, misalignment);
    const StructureOutput<Index> f(context(), s.f, 3 * misalignment);
    WriteStructure(s.layout, s.shape.num_e_blocks, e.arrays(), f.arrays());
    ASSERT_TRUE(e.Holds(s.e)) << "E, " << sizeof(Index) << "-byte indices";
    ASSERT_TRUE(f.Holds(s.f)) << "F, " << sizeof(Index) << "-byte indices";
  }

  // Misaligns the source too, by a different amount.
  template <typename Scalar, typename Source>
  void CheckUpdate(const ValueMap& map, MemoryKind kind,
                   std::vector<Source> values,
                   const std::vector<Scalar>& expected, int misalignment = 0,
                   ValueSpan scale = {}) {
    const int shift = misalignment == 0 ? 0 : 3;
    const auto size = std::ssize(values);
    values.insert(values.begin(), shift, Source{-1});
    const Output<Scalar> out(context(), map.sizes().num_nonzeros, misalignment);
    map.Update(Place(kind, values).subspan(shift, size), out.span(), scale);
    ASSERT_TRUE(out.Holds(expected))
        << "f" << 8 * sizeof(Source) << " to f" << 8 * sizeof(Scalar)
        << ", misaligned by " << misalignment;
  }

  template <typename Source>
  void CheckUpdates(const Selected& s, const ValueMap& map, MemoryKind kind,
                    int misalignment) {
    const std::vector<Source> values = InexactValues<Source>(s.shape);
    CheckUpdate(map, kind, values, Gather<double>(s.expected, values),
                misalignment);
    CheckUpdate(map, kind, values, Gather<float>(s.expected, values),
                misalignment);
  }

  void CheckValuesFrom(MemoryKind kind, int misalignment = 0) {
    ForEachSelection([&](const Selected& s) {
      const ValueMap map(s.layout, s.selection);
      ASSERT_EQ(map.sizes().num_nonzeros, NumNonzeros(s.expected));
      CheckUpdates<double>(s, map, kind, misalignment);
      CheckUpdates<float>(s, map, kind, misalignment);
    });
  }

  template <typename Scalar, typename Source, typename Factor>
  void CheckScaling(const Selected& s, const ValueMap& map, MemoryKind kind) {
    std::vector<Factor> scale(s.layout.num_cols());
    for (size_t j = 0; j < scale.size(); ++j) {
      scale[j] = static_cast<Factor>(-7.0 / static_cast<double>(j + 3));
    }
    const std::vector<Source> values = InexactValues<Source>(s.shape);
    CheckUpdate(map, kind, values, Scaled<Scalar>(s, values, scale), 0,
                ToBuffer(context(), scale));
  }

  template <typename Scalar, typename Index>
  void CheckCrs(const Selected& s) {
    Crs<Scalar, Index> a(s.layout, s.selection);
    a.Update(CountingValues(s.shape));
    ASSERT_TRUE(Matches(context(), a.ref(), s.expected))
        << "f" << 8 * sizeof(Scalar) << ", i" << 8 * sizeof(Index);
  }

  template <typename Scalar, typename Index>
  void CheckPartitionedCrs(const Split& s, MemoryKind kind) {
    SCOPED_TRACE(::testing::Message()
                 << "f" << 8 * sizeof(Scalar) << ", i" << 8 * sizeof(Index));
    PartitionedCrs<Scalar, Index> ef(s.layout, s.shape.num_e_blocks,
                                     s.orientation);
    ef.Update(Place(kind, CountingValues(s.shape)));
    ASSERT_TRUE(Matches(context(), ef.e(), s.e));
    ASSERT_TRUE(Matches(context(), ef.f(), s.f));
  }
};
BLOCKCRS_INSTANTIATE_SHAPES(ConversionTest);

TEST_P(ConversionTest, WritesStructureIntoTheCallersArrays) {
  ForEachSelection([&](const Selected& s) {
    const CrsSizes sizes = SizesOf(s.layout, s.selection);
    ASSERT_TRUE(SameBits<int64_t>(
        {sizes.num_rows, sizes.num_cols, sizes.num_nonzeros},
        {s.expected.num_rows, s.expected.num_cols, NumNonzeros(s.expected)},
        "sizes"));
    for (const int misalignment : {0, 1, 3}) {
      CheckStructure<int32_t>(s, misalignment);
    }
    CheckStructure<int64_t>(s, 1);
  });
}

TEST_P(ConversionTest, WritesTheStructuresOfEAndFTogether) {
  ForEachSplit([&](const Split& s) {
    if (s.orientation == Orientation::kTransposed) return;
    for (const int misalignment : {0, 1, 2}) {
      CheckStructures<int32_t>(s, misalignment);
      CheckStructures<int64_t>(s, misalignment);
    }
  });
}

TEST_P(ConversionTest, WritesValuesFromTheContextsMemory) {
  CheckValuesFrom(MemoryKind::kDevice);
}

TEST_P(ConversionTest, WritesValuesBetweenUnalignedArrays) {
  CheckValuesFrom(MemoryKind::kDevice, 1);
}

TEST_P(ConversionTest, KeepsNanPayloadsAndSignedZeros) {
  ForEachSelection([&](const Selected& s) {
    const ValueMap map(s.layout, s.selection);
    const auto wide = OddValues<double, uint64_t>(s.shape, 0x7ff0ULL << 48);
    const auto narrow = OddValues<float, uint32_t>(s.shape, 0x7f80U << 16);
    for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kPageable}) {
      CheckUpdate(map, kind, wide, Gather<double>(s.expected, wide));
      CheckUpdate(map, kind, narrow, Gather<float>(s.expected, narrow));
    }
  });
}

TEST_P(ConversionTest, ScalesColumnsBeforeNarrowing) {
  ForEachSelection([&](const Selected& s) {
    const ValueMap map(s.layout, s.selection, Scaling::kColumns);
    CheckScaling<double, double, double>(s, map, MemoryKind::kDevice);
    CheckScaling<float, double, double>(s, map, MemoryKind::kPageable);
    CheckScaling<float, float, double>(s, map, MemoryKind::kDevice);
    CheckScaling<double, float, float>(s, map, MemoryKind::kPinned);
    CheckUpdate(map, MemoryKind::kDevice, CountingValues(s.shape),
                s.expected.values);
  });
}

TEST_P(ConversionTest, CrsOwnsItsArrays) {
  ForEachSelection([&](const Selected& s) {
    CheckCrs<double, int32_t>(s);
    CheckCrs<float, int64_t>(s);
  });
}

TEST_P(ConversionTest, PartitionedCrsOwnsEAndF) {
  ForEachSplit([&](const Split& s) {
    CheckPartitionedCrs<double, int32_t>(s, MemoryKind::kDevice);
    CheckPartitionedCrs<double, int64_t>(s, MemoryKind::kPageable);
    CheckPartitionedCrs<float, int32_t>(s, MemoryKind::kPinned);
    CheckPartitionedCrs<float, int64_t>(s, MemoryKind::kDevice);
  });
}

TEST_P(ConversionTest, OneUpdateFillsSeveralMatrices) {
  ForEachShape([&](const Shape& shape) {
    const BlockLayout layout = LayoutOf(shape);
    const Selection transposed = Selection::Whole().Transposed();
    Crs<float> j(layout);
    Crs<double, int64_t> jt(layout, transposed);
    PartitionedCrs<double> ef(layout, shape.num_e_blocks);
    uint32_t seed = 0;
    for (const MemoryKind kind :
         {MemoryKind::kDevice, MemoryKind::kPageable, MemoryKind::kPinned}) {
      const std::vector<double> values = RandomValues(shape, ++seed);
      UpdateAll(Place(kind, values), DestinationsOf(j, jt, ef));
      const auto expected = [&](Selection selection) {
        return OracleCrs(shape, values, selection);
      };
      HostCrs narrowed = expected({});
      narrowed.values = Cast<double>(Cast<float>(narrowed.values));
      SCOPED_TRACE(::testing::Message() << "update " << seed);
      ASSERT_TRUE(Matches(context(), j.ref(), narrowed));
      ASSERT_TRUE(Matches(context(), jt.ref(), expected(transposed)));
      ASSERT_TRUE(Matches(context(), ef.e(),
                          expected(Selection::E(shape.num_e_blocks))));
      ASSERT_TRUE(Matches(context(), ef.f(),
                          expected(Selection::F(shape.num_e_blocks))));
    }
  });
}

// To the CPU these are all the same memory.
using SourceTest = ConversionTest;
INSTANTIATE_TEST_SUITE_P(
    , SourceTest,
    ::testing::Combine(::testing::Values(Backend::kCuda, Backend::kCudaNoPool),
                       EveryShapeGroup()),
    ShapeTest::Name);

TEST_P(SourceTest, Pageable) { CheckValuesFrom(MemoryKind::kPageable, 1); }

TEST_P(SourceTest, Pinned) { CheckValuesFrom(MemoryKind::kPinned, 1); }

// Managed memory migrates page by page, which is too slow for every shape.
using ManagedSourceTest = ConversionTest;
INSTANTIATE_TEST_SUITE_P(
    , ManagedSourceTest,
    ::testing::Combine(::testing::Values(Backend::kCuda),
                       ::testing::Values(ShapeGroup::kSmall)),
    ShapeTest::Name);

TEST_P(ManagedSourceTest, Managed) { CheckValuesFrom(MemoryKind::kManaged); }

}  // namespace
}  // namespace blockcrs::test
