#include <algorithm>
#include <utility>

#include "blockcrs/kernels/normal/pairing.h"
#include "blockcrs/kernels/primitives/scan_and_sort.cuh"
#include "blockcrs/kernels/primitives/shared_results.cuh"

namespace blockcrs::internal {
namespace {

// It lies at the end of the counts.
struct Totals {
  int64_t count;
  Atomic64 widest;
};

Totals Count(const Context& context, Pairing pairing) {
  const Pattern p = pairing.pattern;
  auto* totals = reinterpret_cast<Totals*>(pairing.terms_before + p.num_cells);
  ForEach(context, "ClearWidest", 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t) { totals->widest = 0; });
  ForEach(context, "CountTerms", p.num_cells + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            pairing.terms_before[i] = 0;
            if (i == p.num_cells) return;
            const int32_t cell = pairing.Cell(i);
            if (!pairing.bounds.Shows(p, cell)) return;
            const auto [first, count] = pairing.Partners(cell);
            pairing.terms_before[i] =
                int64_t{count} * pairing.NumSlices(p.row_block[cell]);
            const int64_t width =
                p.width_before[first + count] - p.width_before[first];
            RaiseTo<Atomic64>(&totals->widest, width);
          });
  ExclusiveSum(context, {pairing.terms_before, p.num_cells + 1});
  return Read(context, totals);
}

MutableIndexSpan Extend(const Context& context, IndexBuffer& array,
                        int64_t count, bool wide) {
  const int64_t size = array.span().size();
  IndexBuffer longer(context, size + count, wide);
  if (size > 0) {
    Copy(context, array.as<char>(),
         longer.as<char>().subspan(0, array.as<char>().size()));
  }
  array = std::move(longer);
  return array.span().subspan(size, count);
}

}  // namespace

CountedTerms::CountedTerms(const Submatrix& matrix, SumShape shape,
                           Slicing slicing, CellsBy order)
    : counts(matrix.context(), matrix.pattern().num_cells + int64_t{2}),
      pairing{matrix.pattern(),
              matrix.bounds(),
              shape,
              slicing,
              order == CellsBy::kRow ? ColumnOrder{} : matrix.column_order(),
              counts.data()} {
  const Totals totals = Count(matrix.context(), pairing);
  count = totals.count;
  widest = static_cast<int64_t>(std::min<Atomic64>(totals.widest, INT32_MAX));
  least_entries = shape == SumShape::kDiagonal ? widest
                  : shape == SumShape::kLower || shape == SumShape::kCells
                      ? widest * (widest + 1) / 2
                      : widest * widest;
}

TermWriter::TermWriter(const Submatrix& matrix, Reads reads, Slicing slicing,
                       Apart apart, int64_t count, TermList& list)
    : finder_(matrix, reads), dense_before_(slicing.dense_before) {
  const Context& context = matrix.context();
  const bool wide = IsWide(matrix.layout().values.size);
  const bool strided = reads == Reads::kCrs || matrix.pattern().column_major;
  source_a_ = Extend(context, list.source_a, count, wide);
  source_b_ =
      Extend(context, list.source_b, apart == Apart::kFar ? count : 0, wide);
  if (apart == Apart::kNear)
    b_after_a_ = Extend(context, list.b_after_a, count).data();
  stride_ = Extend(context, list.stride, strided ? count : 0, wide);
  const int32_t height = matrix.layout().common_height;
  list.common_rows =
      height <= slicing.rows && dense_before_ == nullptr ? height : 0;
  if (list.common_rows == 0)
    num_rows_ = Extend(context, list.num_rows, count).data();
}

}  // namespace blockcrs::internal
