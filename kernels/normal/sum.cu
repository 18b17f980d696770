#include <optional>
#include <utility>

#include "blockcrs/context/dry_run.h"
#include "blockcrs/context/for_each.cuh"
#include "blockcrs/kernels/normal/host_items.h"
#include "blockcrs/kernels/normal/patches.cuh"
#include "blockcrs/kernels/normal/sum.h"
#include "blockcrs/kernels/normal/warp_sums.h"

namespace blockcrs::internal {

struct SumPartials {
  SumPartials(const SumPlan& plan, const Scratch& scratch) {
    if (plan.num_groups == 0) return;
    group_blocks = {plan.context, plan.num_groups};
    group_start =
        sums.Plan(plan.context, plan.num_groups,
                  DescribeGroup{Items(plan), plan.side() * plan.side(),
                                group_blocks.data()});
    sums.Allocate(plan.context, scratch);
  }

  Partials sums;
  Buffer<int64_t> group_start;
  Buffer<int32_t> group_blocks;
};

namespace {

// A thread takes an item or, where those are not patches, a few share a block.
struct WriteColumns {
  static constexpr int kLanes = 4;

  BLOCKCRS_HOST_DEVICE void operator()(int64_t i) const {
    if (!by_block) return Write(items.Find(i));
    const auto b = static_cast<int32_t>(i / kLanes);
    const int64_t patches = items.blocks[b].NumPatches(kPatchSide);
    for (int64_t k = i % kLanes; k < patches; k += kLanes) Write({b, k});
  }

  BLOCKCRS_HOST_DEVICE void Write(ItemPlace place) const {
    const Item<kPatchSide> item(items, place);
    if (item.segment > 0) return;
    const int64_t first = items.col_start[item.block.col_block] + item.col;
    item.ForEachEntry([&](int, int v, int64_t position) {
      columns.Set(position, first + v);
    });
  }

  Items items;
  MutableIndexSpan columns;
  bool by_block;
};

void WriteStructure(const SumPlan& plan, MutableIndexSpan row_offsets,
                    MutableIndexSpan columns) {
  const Items items(plan);
  const int32_t* first_block = plan.first_block.data();
  const int32_t num_col_blocks = plan.num_col_blocks;
  const CrsSizes sizes = plan.sizes;
  ForEach(plan.context, "WriteSumOffsets", sizes.num_rows + 1,
          [=] BLOCKCRS_HOST_DEVICE(int64_t row) {
            if (row == sizes.num_rows) {
              return row_offsets.Set(row, sizes.num_nonzeros);
            }
            const int32_t a =
                FindInterval(items.col_start, 0, num_col_blocks, row);
            const auto i = static_cast<int32_t>(row - items.col_start[a]);
            const SumBlock& block = items.blocks[first_block[a]];
            row_offsets.Set(row, block.Position(i, block.FirstCol(i)));
          });
  const bool by_block = plan.by == SumBy::kWarp;
  ForEach(plan.context, "WriteSumColumns",
          by_block ? plan.blocks.size() * WriteColumns::kLanes : plan.num_items,
          WriteColumns{items, columns, by_block}, Nanoseconds{30});
}

// With no values, it only loads its kernels.
template <bool kColumnMajor, typename In>
void SumItems(const SumPlan& plan, const SumPass& pass,
              std::optional<const In*> values) {
  const Context& context = plan.context;
  const int64_t count = values ? plan.num_items : 0;
  const In* in = values.value_or(nullptr);
  const auto run = [&](auto patcher) {
    if (context.is_cuda()) {
      return Launch(context, "SumPatches", SumPatchesKernel<decltype(patcher)>,
                    CeilDiv<int64_t>(count, kLoopThreads), kLoopThreads, count,
                    patcher);
    }
    for (int64_t i = 0; i < count; ++i) patcher(i);
  };
  if (plan.side() == 1) {
    ForEach(context, "SumSquares", count,
            SumPatch<In, 1, 4, kColumnMajor, true>{pass, in}, plan.item_cost);
  } else if (plan.by == SumBy::kSquare) {
    if (values) SumOnHost(plan, pass, in);
  } else if (plan.by == SumBy::kWarp) {
    SumByWarp(plan, pass, in, count);
  } else if (plan.single_rows || !plan.terms.plain()) {
    plan.terms.dense.Multiply(context, in);
    run(SumPatch<In, kPatchSide, 1, kColumnMajor, false>{pass, in});
  } else {
    run(SumPatch<In, kPatchSide, kRowsInFlight, kColumnMajor, true>{pass, in});
  }
}

template <typename In>
void SumAll(const SumPlan& plan, std::optional<const In*> values, SumOutput out,
            SumPartials& partials) {
  const SumPass pass = {
      Items(plan), TermReader(plan.terms), plan.terms.dense.products(),
      out,         partials.sums.data(),   partials.group_start.data()};
  plan.column_major ? SumItems<true>(plan, pass, values)
                    : SumItems<false>(plan, pass, values);
  const int32_t* blocks = partials.group_blocks.data();
  const bool really = values.has_value();
  plan.side() == 1
      ? partials.sums.Add(plan.context, StoreTotal<1>{pass.items, out, blocks},
                          really)
      : partials.sums.Add(plan.context,
                          StoreTotal<kPatchSide>{pass.items, out, blocks},
                          really);
}

void Redamp(const Context& context, const CrsStorage& storage, SumOutput out,
            ValueSpan product) {
  const IndexSpan row_offsets = storage.row_offsets.span();
  const IndexSpan columns = storage.columns.span();
  ForEach(
      context, "SetProduct", product.size(),
      [=] BLOCKCRS_HOST_DEVICE(int64_t i) { out.values.Set(i, product[i]); });
  ForEach(context, "SetDiagonal", storage.sizes.num_rows,
          [=] BLOCKCRS_HOST_DEVICE(int64_t i) {
            const int64_t k = LowerBound<int64_t>(columns, row_offsets[i],
                                                  row_offsets[i + 1], i);
            if (!product.empty()) out.product_diagonal[i] = product[k];
            out.values.Set(k, out.WithDiagonal(out.product_diagonal[i], i));
          });
}

}  // namespace

Sum::Sum(SumPlan plan, Widths widths, const Scratch& scratch)
    : plan_(std::move(plan)),
      partials_(std::make_shared<SumPartials>(plan_, scratch)) {
  const Context& context = plan_.context;
  const CrsSizes& sizes = storage_.sizes = plan_.sizes;
  storage_.values =
      KeptArray<ValueBuffer>(context, sizes.num_nonzeros, widths.scalar);
  plan_.terms.dense.EndPlanning(context);
  storage_.symmetric = plan_.shape == SumShape::kLower;
  // So that not even the first Update waits for CUDA to load a kernel.
  SumAll<double>(plan_, std::nullopt, {}, *partials_);
  SumAll<float>(plan_, std::nullopt, {}, *partials_);
  if (plan_.shape == SumShape::kDiagonal || plan_.shape == SumShape::kCells)
    return;
  product_diagonal_ = KeptDoubles(context, sizes.num_rows);
  storage_.row_offsets =
      KeptArray<IndexBuffer>(context, sizes.num_rows + 1, widths.index);
  storage_.columns =
      KeptArray<IndexBuffer>(context, sizes.num_nonzeros, widths.index);
  if (DryRun::current()) return;
  WriteStructure(plan_, storage_.row_offsets.span(), storage_.columns.span());
  Redamp(context, {}, {}, {});  // Loads the kernels.
}

void Sum::Update(ValueSpan values, ValueSpan diagonal, Minuend minuend) {
  const SumOutput out = {storage_.values.span(), diagonal,
                         product_diagonal_.data(), minuend};
  values.Visit(
      [&](auto* in) { SumAll(plan_, std::optional(in), out, *partials_); });
  own_product_ = true;
}

void Sum::SetDiagonal(ValueSpan diagonal, ValueSpan product) {
  const SumOutput out = {storage_.values.span(), diagonal,
                         product_diagonal_.data()};
  Redamp(plan_.context, storage_, out, product);
  own_product_ &= product.empty();
}

}  // namespace blockcrs::internal
