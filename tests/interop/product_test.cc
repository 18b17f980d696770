#include "blockcrs/sparse/interop/product.h"

#include <cusparse.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "blockcrs/context/allocator.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/handles.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/sparse/sums.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Ordered by row and then column, or by column and then row.
struct Entries {
  struct Entry {
    int64_t row;
    int64_t col;
    double value;
  };

  Entries Transposed() const {
    Entries transposed{num_cols, num_rows, {}};
    for (const auto& [row, col, value] : entries) {
      transposed.entries.push_back({col, row, value});
    }
    return transposed;
  }

  int64_t num_rows;
  int64_t num_cols;
  std::vector<Entry> entries;
};

// Small integers, whose sums are exact in any order, in float too.
std::vector<double> Integers(int64_t size, int seed) {
  std::mt19937 random(seed);
  std::vector<double> values(size);
  for (double& value : values) value = static_cast<int>(random() % 9) - 4;
  return values;
}

Entries RandomEntries(int64_t num_rows, int64_t num_cols, double density) {
  std::mt19937 random(1);
  Entries a{num_rows, num_cols, {}};
  const std::vector<double> values = Integers(num_rows * num_cols, 2);
  for (int64_t i = 0; i < num_rows * num_cols; ++i) {
    if (std::bernoulli_distribution(density)(random)) {
      a.entries.push_back({i / num_cols, i % num_cols, values[i]});
    }
  }
  return a;
}

// A copy in the context's memory that starts `shift` entries into its buffer.
template <typename T>
class Array {
 public:
  Array(const Context& context, const std::vector<double>& from, int shift)
      : buffer_(context, std::ssize(from) + shift),
        span_(buffer_.span().subspan(shift, buffer_.size() - shift)) {
    Copy(context, std::vector<T>(from.begin(), from.end()), span_);
  }

  Span<T> span() const { return span_; }

 private:
  Buffer<T> buffer_;
  Span<T> span_;
};

template <typename Scalar, typename Index>
class Stored {
 public:
  Stored(const Context& context, const Entries& a, int shift = 0) {
    std::vector<std::vector<Entries::Entry>> rows(a.num_rows);
    for (const Entries::Entry& entry : a.entries) {
      rows[entry.row].push_back(entry);
    }
    std::vector<double> offsets = {0};
    std::vector<double> columns;
    std::vector<double> values;
    for (const auto& row : rows) {
      for (const Entries::Entry& entry : row) {
        columns.push_back(static_cast<double>(entry.col));
        values.push_back(entry.value);
      }
      offsets.push_back(static_cast<double>(columns.size()));
    }
    ref_ = {a.num_rows,
            a.num_cols,
            std::ssize(values),
            offsets_.emplace(context, offsets, shift).span().data(),
            columns_.emplace(context, columns, shift).span().data(),
            values_.emplace(context, values, shift).span().data()};
  }

  CrsRef<Scalar, Index> ref() const { return ref_; }

 private:
  std::optional<Array<Index>> offsets_;
  std::optional<Array<Index>> columns_;
  std::optional<Array<Scalar>> values_;
  CrsRef<Scalar, Index> ref_;
};

class ProductTest : public BackendTest {
 protected:
  // Checks `multiply` against a sum over `a`. What must not be read is NaN.
  template <typename Scalar, typename Multiply>
  void ExpectMultipliesBy(const Entries& a, int shift, Multiply multiply) {
    for (const auto& [alpha, beta] :
         {std::pair<Scalar, Scalar>{1, 0}, {1, 1}, {-2, 3}, {0, 2}, {0, 0}}) {
      std::vector<double> x = Integers(a.num_cols, 3);
      std::vector<double> y = Integers(a.num_rows, 4);
      std::vector<Scalar> expected(y.begin(), y.end());
      for (Scalar& value : expected) value *= beta;
      for (const auto& [row, col, value] : a.entries) {
        expected[row] += alpha * static_cast<Scalar>(value * x[col]);
      }
      if (alpha == 0) x.assign(x.size(), kNan);
      if (beta == 0) y.assign(y.size(), kNan);
      const Array<Scalar> result(context(), y, shift);
      multiply(Array<Scalar>(context(), x, shift).span(), result.span(), alpha,
               beta);
      EXPECT_EQ(ToHost(context(), result.span()), expected)
          << "alpha " << alpha << ", beta " << beta;
    }
  }

  template <typename Scalar, typename Index>
  void ExpectExact(const Entries& a, int shift) {
    SCOPED_TRACE(::testing::Message()
                 << a.num_rows << " x " << a.num_cols << ", "
                 << a.entries.size() << " entries");
    const Entries transposed = a.Transposed();
    const Stored<Scalar, Index> stored(context(), a, shift);
    const Stored<Scalar, Index> stored_transposed(context(), transposed, shift);
    Product alone(context(), stored.ref());
    Product paired(context(), stored.ref(), stored_transposed.ref());
    ExpectMultipliesBy<Scalar>(
        a, shift, [&](auto... arguments) { alone.Multiply(arguments...); });
    for (auto* product : {&alone, &paired}) {
      ExpectMultipliesBy<Scalar>(transposed, shift, [&](auto... arguments) {
        product->MultiplyTransposed(arguments...);
      });
    }
  }

  void ExpectExactInEveryType(const Entries& a, int shift = 0) {
    ExpectExact<double, int32_t>(a, shift);
    ExpectExact<double, int64_t>(a, shift);
    ExpectExact<float, int32_t>(a, shift);
    ExpectExact<float, int64_t>(a, shift);
  }

  // [1 0 2; 0 0 0]
  static Entries Small() { return {2, 3, {{0, 0, 1}, {0, 2, 2}}}; }

  Buffer<double> Vector(const std::vector<double>& values) {
    return ToBuffer(context(), values);
  }
};
BLOCKCRS_INSTANTIATE_BACKENDS(ProductTest);

TEST_P(ProductTest, MultipliesDenseAndSparseMatrices) {
  ExpectExactInEveryType(Small());
  ExpectExactInEveryType(RandomEntries(300, 200, 0.004));
  ExpectExactInEveryType(RandomEntries(700, 90, 0.9));
}

TEST_P(ProductTest, ScalesYWhenTheMatrixHasNoEntries) {
  for (const int num_rows : {0, 5}) {
    for (const int num_cols : {0, 3}) {
      ExpectExactInEveryType({num_rows, num_cols, {}});
    }
  }
}

TEST_P(ProductTest, MultipliesOneRowOrOneColumn) {
  for (const int length : {1, 2, 5000}) {
    ExpectExactInEveryType(RandomEntries(1, length, 1));
    ExpectExactInEveryType(RandomEntries(length, 1, 0.7));
  }
}

TEST_P(ProductTest, MultipliesWhenOneRowHoldsEveryEntry) {
  Entries a = RandomEntries(1, 5000, 1);
  a.num_rows = 3;
  ExpectExactInEveryType(a);
}

// As with a CrsView's values, or a vector that is a part of a longer one.
TEST_P(ProductTest, NeedsOnlyTheAlignmentOfAnEntry) {
  ExpectExactInEveryType(RandomEntries(301, 77, 0.5), /*shift=*/1);
}

TEST_P(ProductTest, RepeatsItsBitsWhenAllRowsShareTheirColumns) {
  for (const int num_cols : {1, 3}) {
    Entries a = RandomEntries(30000, num_cols, 1);
    for (auto& [row, col, value] : a.entries) value = std::sin(row + col);
    const Stored<double, int32_t> stored(context(), a);
    const Stored<double, int32_t> transposed(context(), a.Transposed());
    Product alone(context(), stored.ref());
    Product paired(context(), stored.ref(), transposed.ref());
    const Buffer<double> x = Vector(Integers(a.num_rows, 5));
    Buffer<double> y(context(), num_cols);
    for (auto* product : {&alone, &paired}) {
      std::vector<std::vector<double>> results;
      for (int run = 0; run < 20; ++run) {
        product->MultiplyTransposed(x, y);
        results.push_back(ToHost(context(), y));
      }
      EXPECT_THAT(results, Each(results[0]));
    }
  }
}

TEST_P(ProductTest, TakesAMarkedTriangleForItsSymmetricMatrix) {
  for (const double density : {0.0, 0.02, 0.9, 1.0}) {
    Entries lower = {300, 300, {}};
    Entries full = lower;
    for (const auto& [row, col, value] :
         RandomEntries(300, 300, density).entries) {
      if (col > row || row % 50 == 7) continue;
      lower.entries.push_back({row, col, value});
      full.entries.push_back({row, col, value});
      if (col < row) full.entries.push_back({col, row, value});
    }
    const Stored<double, int32_t> stored(context(), lower);
    CrsRef<double> ref = stored.ref();
    ref.symmetric = true;
    Product product(context(), ref);
    ExpectMultipliesBy<double>(
        full, 0, [&](auto... arguments) { product.Multiply(arguments...); });
    ExpectMultipliesBy<double>(full, 0, [&](auto... arguments) {
      product.MultiplyTransposed(arguments...);
    });
  }
}

TEST_P(ProductTest, MultipliesByAllOfADefaultNormalMatrix) {
  const std::vector<int32_t> one = {1};
  NormalMatrix<double> normal(BlockLayout(
      context(), {one, std::vector{2}, std::vector{0, 1}, std::vector{0}}));
  normal.Update(std::vector{1.0, 2.0});
  std::vector<double> y(2);
  Product(context(), normal.ref()).Multiply(std::vector{1.0, 1.0}, y);
  EXPECT_THAT(y, ElementsAre(3, 6));
}

TEST_P(ProductTest, AddsASymmetricMatrixOfFloatsInDouble) {
  const Stored<float, int32_t> lower(
      context(),
      {3, 3, {{0, 0, 1}, {1, 0, 1e8}, {1, 1, 1}, {2, 1, -1e8}, {2, 2, 1}}});
  CrsRef<float> ref = lower.ref();
  ref.symmetric = true;
  std::vector<float> y(3);
  Product(context(), ref).Multiply(std::vector<float>(3, 1), y);
  EXPECT_EQ(y[1], 1);
}

TEST_P(ProductTest, RefusesAStructureThatItWouldMisread) {
  const auto refuses = [&](const std::vector<int32_t>& offsets,
                           const std::vector<int32_t>& columns, bool symmetric,
                           const char* text) {
    const Buffer<int32_t> row_offsets = ToBuffer(context(), offsets);
    const Buffer<int32_t> cols = ToBuffer(context(), columns);
    const Buffer<double> values = Vector({1, 2});
    const CrsRef<double> a = {
        2, 2, 2, row_offsets.data(), cols.data(), values.data(), symmetric};
    EXPECT_THAT([&] { Product(context(), a); },
                ThrowsMessage<InvalidArgument>(HasSubstr(text)));
  };
  refuses({0, 3, 2}, {0, 1}, false, "row offsets must ascend");
  refuses({0, 1, 2}, {0, 2}, false, "columns must be in range");
  refuses({0, 2, 2}, {1, 1}, false, "ascend in each row");
  refuses({0, 1, 2}, {1, 1}, true, "end at the diagonal");

  const Stored<double, int32_t> square(context(), {2, 2, {{0, 1, 1}}});
  EXPECT_THAT([&] { Product(context(), square.ref(), square.ref()); },
              ThrowsMessage<InvalidArgument>(HasSubstr("structures differ")));
  Product forward(context(), square.ref(), Multiplies::kForward);
  std::vector<double> y(2);
  forward.Multiply(std::vector{1.0, 2.0}, y);
  EXPECT_THAT(y, ElementsAre(2, 0));
  EXPECT_THAT([&] { forward.MultiplyTransposed(std::vector{1.0, 2.0}, y); },
              ThrowsMessage<InvalidArgument>(HasSubstr("kForward")));
}

TEST_P(ProductTest, ReadsTheValuesOfTheMoment) {
  const Stored<double, int32_t> a(context(), Small());
  Buffer<double> values(context(), 2);
  CrsRef<double> ref = a.ref();
  ref.values = values.data();
  Product product(context(), ref);
  Buffer<double> y(context(), 2);
  for (const double value : {1, 7}) {
    Copy(context(), std::vector{value, value}, values);
    product.Multiply(Vector({1, 2, 3}), y);
    EXPECT_THAT(ToHost(context(), y), ElementsAre(4 * value, 0));
  }
}

TEST_P(ProductTest, TakesHostVectors) {
  const Stored<double, int32_t> a(context(), Small());
  Product product(context(), a.ref());
  std::vector<double> y = {10, 20};
  product.Multiply(std::vector<double>{1, 2, 3}, y, 1, 1);
  EXPECT_THAT(y, ElementsAre(17, 20));
  std::vector<double> x(3, kNan);
  product.MultiplyTransposed(y, x);
  EXPECT_THAT(x, ElementsAre(17, 0, 34));
}

TEST_P(ProductTest, AllocatesOnlyInTheConstructorAndLeaksNothing) {
  ContextOptions counted = options();
  const auto resource =
      std::make_shared<StatisticsResource>(counted.device_resource);
  counted.device_resource = resource;
  const Stored<double, int32_t> a(context(), Small());
  Buffer<double> x = Vector({1, 2, 3});
  Buffer<double> y = Vector({1, 1});
  {
    const Context counting = MakeContext(counted);
    Product first(counting, a.ref());
    Product product(counting, a.ref());
    product = std::move(first);
    const int64_t allocations = resource->statistics().allocations;
    product.Multiply(x, y, 1, 1);
    product.MultiplyTransposed(y, x);
    EXPECT_EQ(resource->statistics().allocations, allocations);
    EXPECT_THAT(ToHost(counting, x), ElementsAre(8, 0, 16));
  }
  EXPECT_EQ(resource->statistics().live_bytes, 0);
}

TEST_P(ProductTest, ThrowsOnceMovedFrom) {
  const Stored<double, int32_t> a(context(), Small());
  Product product(context(), a.ref());
  const Product<double> taken = std::move(product);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_THAT([&] { product.Multiply({}, {}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("moved from")));
}

TEST_P(ProductTest, RefusesWrongArgumentsBeforeWriting) {
  const Stored<double, int32_t> a(context(), Small());
  Product product(context(), a.ref());
  Buffer<double> x = Vector({1, 2, 3});
  const auto refusal = [](const char* text) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(text));
  };
  EXPECT_THAT([&] { product.Multiply(Vector({1, 2, 3}), x); },
              refusal("y has 3 entries, but needs 2"));
  EXPECT_THAT([&] { product.MultiplyTransposed(Vector({1}), x); },
              refusal("x has 1 entries, but needs 2"));
  EXPECT_THAT([&] { product.Multiply(x, x.span().subspan(1, 2)); },
              refusal("overlap"));
  EXPECT_THAT(
      [&] {
        product.Multiply(x, Span(const_cast<double*>(a.ref().values), 2));
      },
      refusal("overlap"));
  EXPECT_THAT([&] { Product(context(), a.ref(), a.ref()); },
              refusal("is not the transpose"));
  EXPECT_THAT([&] { Product(context(), CrsRef<double>{2, 3, 2}); },
              refusal("row offsets is null"));
  EXPECT_THAT([&] { Product(context(), CrsRef<double>{-1, 3, 0}); },
              refusal("no matrix is -1 x 3"));
  EXPECT_THAT(ToHost(context(), x), ElementsAre(1, 2, 3));
}

TEST(CpuProductTest, AgreesForEveryThreadCount) {
  const Entries entries = RandomEntries(3000, 50, 0.8);
  const std::vector<double> x = Integers(50, 6);
  std::vector<std::vector<double>> results;
  for (const int num_threads : {1, 3, 16}) {
    ContextOptions options;
    options.num_threads = num_threads;
    const Context context = Context::Cpu(options);
    const Stored<double, int32_t> a(context, entries);
    Product product(context, a.ref());
    EXPECT_EQ(product.descriptor(), nullptr);
    std::vector<double> y(3000, kNan);
    product.Multiply(x, y);
    product.MultiplyTransposed(y, results.emplace_back(50, kNan));
  }
  EXPECT_THAT(results, Each(results[0]));
}

class GpuProductTest : public GpuTest {
 protected:
  static Entries Ones() { return {2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 1, 1}}}; }
};

TEST_F(GpuProductTest, ReadsPinnedValuesOfTheMomentBothWays) {
  const Stored<double, int32_t> a(context(), Ones());
  std::vector<double, Allocator<double>> values(
      3, Allocator<double>(std::make_shared<PinnedResource>()));
  CrsRef<double> ref = a.ref();
  ref.values = values.data();
  Product product(context(), ref);
  values.assign({1, 2, 3});
  std::vector<double> y(2);
  product.MultiplyTransposed(std::vector{1.0, 1.0}, y);
  EXPECT_THAT(y, ElementsAre(1, 5));
}

TEST_F(GpuProductTest, LendsItsDescriptor) {
  const Stored<double, int32_t> a(context(), Ones());
  const Product product(context(), a.ref());
  void* values = nullptr;
  BLOCKCRS_CUSPARSE(cusparseSpMatGetValues(product.descriptor(), &values));
  EXPECT_EQ(values, a.ref().values);
}

TEST_F(GpuProductTest, LeavesTheHandlesPointerModeAlone) {
  cusparseHandle_t handle = CusparseHandle(context());
  BLOCKCRS_CUSPARSE(
      cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_DEVICE));
  const Stored<double, int32_t> a(context(), Ones());
  Product product(context(), a.ref());
  Buffer<double> y(context(), 2);
  product.Multiply(ToBuffer(context(), std::vector{1.0, 2.0}), y, 2);
  EXPECT_THAT(ToHost(context(), y), ElementsAre(6, 4));
  cusparsePointerMode_t mode = CUSPARSE_POINTER_MODE_HOST;
  BLOCKCRS_CUSPARSE(cusparseGetPointerMode(handle, &mode));
  EXPECT_EQ(mode, CUSPARSE_POINTER_MODE_DEVICE);
}

}  // namespace
}  // namespace blockcrs
