// The snippets of docs/guide.md, but for its kernel.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "blockcrs/blockcrs.h"
#include "blockcrs/tests/docs/example.h"
#include "blockcrs/tests/support/backends.h"

namespace blockcrs::test {
namespace {

using ::testing::ElementsAre;

auto IsJ() { return ElementsAre(1, 2, 5, 6, 3, 4, 7, 8, 9, 10, 11); }
auto IsE() { return ElementsAre(1, 2, 3, 4, 9); }
auto IsF() { return ElementsAre(5, 6, 7, 8, 10, 11); }
auto AreOffsetsOfJ() { return ElementsAre(0, 4, 8, 11); }
auto AreColumnsOfJ() { return ElementsAre(0, 1, 3, 4, 0, 1, 3, 4, 2, 3, 4); }

std::vector<int32_t> OffsetsOf(const Context& context, CrsRef<double> a) {
  return ToHost(context, Span(a.row_offsets, a.num_rows + 1));
}

std::vector<int32_t> ColumnsOf(const Context& context, CrsRef<double> a) {
  return ToHost(context, Span(a.columns, a.num_nonzeros));
}

void ExpectTheExample(const BlockLayout& layout,
                      const std::vector<double>& values) {
  Crs<double> j(layout);
  j.Update(values);
  EXPECT_THAT(OffsetsOf(j.context(), j.ref()), AreOffsetsOfJ());
  EXPECT_THAT(ColumnsOf(j.context(), j.ref()), AreColumnsOfJ());
  EXPECT_THAT(ValuesOf(j.context(), j.ref()), IsJ());
}

// The example with all of E's values before F's.
BlockLayout EFirstLayout(const Context& context) {
  struct Row {
    int32_t size;
    std::vector<Cell<int32_t>> cells;  // {column block, position}
  };
  const std::vector<Row> rows = {{2, {{0, 0}, {2, 5}}}, {1, {{1, 4}, {2, 9}}}};
  const std::vector<int32_t> col_block_sizes = {2, 1, 2};
  BlockLayout layout = BlockLayout::FromRows(
      context, col_block_sizes, rows.size(),
      [&](int32_t r) {
        const auto num_cells = static_cast<int32_t>(rows[r].cells.size());
        return RowBlock{rows[r].size, num_cells};
      },
      [&](int32_t r, int32_t k) { return rows[r].cells[k]; });
  return layout;
}

std::vector<double> EFirstValues() {
  return {1, 2, 3, 4, 9, 5, 6, 7, 8, 10, 11};
}

using GuideTest = BackendTest;
BLOCKCRS_INSTANTIATE_BACKENDS(GuideTest);

TEST_P(GuideTest, FlatArrays) {
  const Context& context = this->context();
  const std::vector<int32_t> row_block_sizes = {2, 1};
  const std::vector<int32_t> col_block_sizes = {2, 1, 2};
  const std::vector<int32_t> first_cell = {0, 2, 4};
  const std::vector<int32_t> cell_col_blocks = {0, 2, 1, 2};
  const BlockLayout layout(
      context, {row_block_sizes, col_block_sizes, first_cell, cell_col_blocks});
  ExpectTheExample(layout, ExampleValues());
}

TEST_P(GuideTest, Builder) {
  ExpectTheExample(ExampleLayout(context()), ExampleValues());
}

TEST_P(GuideTest, NestedRows) {
  ExpectTheExample(EFirstLayout(context()), EFirstValues());
}

TEST_P(GuideTest, AConstantParameter) {
  const Context& context = this->context();
  LayoutBuilder builder;
  const int32_t point = builder.AddColBlock(1);
  const int32_t first_camera = builder.AddColBlock(0);  // Held still.
  const int32_t camera = builder.AddColBlock(2);
  builder.AddRowBlock(1, {point, first_camera});
  builder.AddRowBlock(1, {point, camera});
  Crs<double> j(builder.Build(context));  // 2 x 3, with 4 values.

  EXPECT_THAT(ColumnsOf(context, j.ref()), ElementsAre(0, 0, 1, 2));
}

TEST_P(GuideTest, Bsr) {
  const Context& context = this->context();
  const std::vector<int32_t> row_offsets = {0, 2};
  const std::vector<int32_t> col_blocks = {0, 2};
  const std::vector<double> values = {1, 2, 3, 4, 5, 6, 7, 8};
  const BsrArrays bsr = {/*cell=*/{2, 2}, /*num_col_blocks=*/3, row_offsets,
                         col_blocks};
  Crs<double> j = ToCrs<double>(context, bsr, values);  // 1 2 5 6 3 4 7 8
  EXPECT_THAT(ValuesOf(context, j.ref()), ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));

  std::vector<int32_t> offsets(3);  // One for each row, and one more.
  std::vector<int32_t> columns(values.size());
  std::vector<double> entries(values.size());
  WriteCrs(context, bsr, values, {offsets, columns}, entries);
  EXPECT_THAT(columns, ElementsAre(0, 1, 4, 5, 0, 1, 4, 5));
  EXPECT_THAT(entries, ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));

  Bsr<double> blocks(context, j.ref(), {2, 2, CellOrder::kColumnMajor});
  blocks.Update(j.ref());                   // After each later j.Update.
  const BsrRef<double> ref = blocks.ref();  // 1 3 2 4 5 7 6 8
  EXPECT_THAT(ToHost(context, Span(ref.values, 8)),
              ElementsAre(1, 3, 2, 4, 5, 7, 6, 8));
}

TEST_P(GuideTest, BlockCoordinates) {
  const Context& context = this->context();
  const std::vector<int32_t> sizes = {1, 2};
  const std::vector<int32_t> rows = {1, 0, 1};
  const std::vector<int32_t> cols = {0, 0, 0};
  Assembler assembler(context, {sizes, sizes, rows, cols});  // Once.
  Crs<double> a(assembler.layout());
  Buffer<double> sums(context, assembler.layout().num_values());

  assembler.Sum(std::vector<double>{1, 2, 3, 10, 20}, sums);
  a.Update(sums);  // 3 11 22

  EXPECT_THAT(ValuesOf(context, a.ref()), ElementsAre(3, 11, 22));
}

TEST_P(GuideTest, Converting) {
  const BlockLayout layout = ExampleLayout(context());
  const int32_t num_e_blocks = 2;
  PartitionedCrs<double> ef(layout, num_e_blocks);  // Once.
  const CrsRef<double> e = ef.e();
  const CrsRef<double> f = ef.f();

  const std::vector<double> values = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  ef.Update(values);  // In each iteration.

  EXPECT_THAT(OffsetsOf(context(), e), ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(ColumnsOf(context(), e), ElementsAre(0, 1, 0, 1, 2));
  EXPECT_THAT(ValuesOf(context(), e), IsE());
  EXPECT_THAT(OffsetsOf(context(), f), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(ColumnsOf(context(), f), ElementsAre(0, 1, 0, 1, 0, 1));
  EXPECT_THAT(ValuesOf(context(), f), IsF());
}

TEST_P(GuideTest, SeveralMatrices) {
  const BlockLayout layout = ExampleLayout(context());
  const std::vector<double> values = ExampleValues();
  Crs<double> j(layout);
  Crs<float, int64_t> ft(layout, Selection::F(2).Transposed());
  UpdateAll(values, DestinationsOf(j, ft));

  EXPECT_THAT(ValuesOf(context(), j.ref()), IsJ());
  EXPECT_THAT(ValuesOf(context(), ft.ref()), ElementsAre(5, 7, 10, 6, 8, 11));
}

TEST_P(GuideTest, Scaling) {
  const Context& context = this->context();
  const BlockLayout layout = ExampleLayout(context);
  const std::vector<double> values = ExampleValues();
  Crs<double> f(layout, Selection::F(2), Scaling::kColumns);
  const Buffer<double> scale =
      ToBuffer(context, std::vector{1., 1., 1., 2., 10.});
  f.Update(values, scale);  // 10 60 14 80 20 110

  EXPECT_THAT(ValuesOf(context, f.ref()), ElementsAre(10, 60, 14, 80, 20, 110));
}

TEST_P(GuideTest, OwnArrays) {
  const Context& context = this->context();
  const BlockLayout layout = ExampleLayout(context);
  const std::vector<double> values = ExampleValues();
  const CrsSizes sizes = SizesOf(layout);
  Buffer<int32_t> row_offsets(context, sizes.num_rows + 1);
  Buffer<int32_t> columns(context, sizes.num_nonzeros);
  WriteStructure(layout, Selection::Whole(), {row_offsets, columns});

  const ValueMap map(layout);
  Buffer<double> crs_values(context, sizes.num_nonzeros);
  map.Update(values, crs_values);

  EXPECT_THAT(ToHost(context, row_offsets), AreOffsetsOfJ());
  EXPECT_THAT(ToHost(context, columns), AreColumnsOfJ());
  EXPECT_THAT(ToHost(context, crs_values), IsJ());
}

TEST_P(GuideTest, View) {
  const BlockLayout layout = EFirstLayout(context());
  const Buffer<double> device_values = ToBuffer(context(), EFirstValues());
  const CrsView<double> view(layout, Selection::F(2));
  const CrsRef<double> f = view.Over(device_values);

  EXPECT_EQ(f.values, device_values.data() + 5);
  EXPECT_THAT(ValuesOf(context(), f), IsF());
  EXPECT_TRUE(CanView(layout, Selection::E(2)));
  EXPECT_FALSE(CanView(layout));
  EXPECT_FALSE(CanView(ExampleLayout(context()), Selection::F(2)));
}

TEST_P(GuideTest, BytesNeeded) {
  const auto counter =
      std::make_shared<StatisticsResource>(options().device_resource);
  ContextOptions counted = options();
  counted.device_resource = counter;
  LayoutBuilder builder;
  builder.AddRowBlock(500, {builder.AddColBlock(500)});
  const BlockLayout layout = builder.Build(MakeContext(counted));
  const size_t bytes = Crs<double>::BytesNeeded(layout);

  const Crs<double> j(layout);
  EXPECT_NEAR(bytes, counter->statistics().peak_bytes, 0.05 * bytes);
}

TEST_P(GuideTest, AnErrorNamesTheCell) {
  LayoutBuilder builder;
  builder.AddRowBlock(2, {builder.AddColBlock(2)});
  builder.AddRowBlock(1, {0, 7});
  EXPECT_THAT(
      [&] { builder.Build(context()); },
      ::testing::ThrowsMessage<InvalidLayout>(::testing::StrEq(
          "row block 1, cell 2: column block 7 is out of range: there are 1")));
}

TEST_F(GpuTest, GuideGraph) {
  const Context& context = this->context();
  Crs<double> j(ExampleLayout(context));
  const Buffer<double> device_values = ToBuffer(context, ExampleValues());
  cudaStream_t stream = context.stream();
  cudaGraph_t graph = nullptr;
  BLOCKCRS_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  j.Update(device_values);
  BLOCKCRS_CUDA(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t replay = nullptr;
  BLOCKCRS_CUDA(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  BLOCKCRS_CUDA(cudaGraphLaunch(replay, stream));
  EXPECT_THAT(ValuesOf(context, j.ref()), IsJ());
  BLOCKCRS_CUDA(cudaGraphExecDestroy(replay));
  BLOCKCRS_CUDA(cudaGraphDestroy(graph));
}

TEST_P(GuideTest, Gradient) {
  const BlockLayout layout = ExampleLayout(context());
  const std::vector<double> values = ExampleValues();
  const std::vector<double> residuals = {1, 0, 2};
  std::vector<double> gradient(layout.num_cols());

  BlockMatrix j(layout);                      // Once.
  j.Update(values);                           // In each iteration.
  j.MultiplyTransposed(residuals, gradient);  // 1 2 18 25 28

  EXPECT_THAT(gradient, ElementsAre(1, 2, 18, 25, 28));
}

TEST_P(GuideTest, WeightedProblem) {
  const BlockLayout layout = ExampleLayout(context());
  std::vector<double> values = ExampleValues();
  std::vector<double> residuals = {1, 0, 2};
  std::vector<double> gradient(layout.num_cols());
  BlockMatrix j(layout);

  Weigher weigher(layout, RowMatrices::kYes);  // Once.

  const std::vector<double> loss = {1, 0.5};
  const std::vector<double> roots = {2, 1, 0, 1, /* and */ 4};
  const Weights weights = {loss, roots};
  weigher.WeighValues(weights, values, values);
  weigher.WeighResiduals(weights, residuals, residuals);  // 2 0 4
  j.Update(values);
  j.MultiplyTransposed(residuals, gradient);  // 10 16 72 114 128

  EXPECT_THAT(residuals, ElementsAre(2, 0, 4));
  EXPECT_THAT(gradient, ElementsAre(10, 16, 72, 114, 128));
}

}  // namespace
}  // namespace blockcrs::test
