#ifndef BLOCKCRS_KERNELS_STEP_SCHUR_OPERATOR_H_
#define BLOCKCRS_KERNELS_STEP_SCHUR_OPERATOR_H_

#include <cstdint>
#include <memory>

#include "blockcrs/kernels/normal/block_inverse.h"
#include "blockcrs/kernels/normal/square_blocks.h"

namespace blockcrs::internal {

// How tracks are packed. Tests choose other rules than the back end's.
struct BandRules {
  static BandRules For(const Context& context);

  int tile_bytes;
  int most_bands;  // With 0, no layout is taken in bands.
  int least_band_bytes;
};

// The Schur complement S of a layout, without forming it. All that it gives
// over F's columns is a sum over J's rows, and has no D_F unless that is
// passed, so the results for some of the rows are shares of those for all.
//
// Arguments are in the context's memory and have been checked. Only making it
// allocates or blocks.
class SchurOperator {
 public:
  // Throws InvalidLayout if a row block has two cells in E.
  static std::unique_ptr<SchurOperator> For(const Layout& layout,
                                            int32_t num_e_blocks,
                                            const BandRules* rules = nullptr);

  SchurOperator(const SchurOperator&) = delete;
  SchurOperator& operator=(const SchurOperator&) = delete;
  virtual ~SchurOperator() = default;

  // Borrows the values. Writes the diagonal of JᵀJ, if there is room for it.
  virtual void SetValues(ValueSpan values, Span<double> squared_norms) = 0;
  virtual void Gradient(ValueSpan residuals, Span<double> gradient) = 0;

  // Inverts EᵀE + D_E², for the calls below. `d_e` may be empty.
  virtual void Eliminate(ValueSpan d_e) = 0;
  virtual const BlockInverter& inverter() const = 0;

  // y = (S + D_F²)x. If *needless holds by then, y may be left as anything.
  virtual void Multiply(ValueSpan x, MutableValueSpan y, ValueSpan d_f,
                        const bool* needless) = 0;
  // The lower triangles, at least, of the diagonal blocks, as f_blocks() has
  // them.
  virtual void DiagonalBlocks(Span<double> blocks) = 0;
  virtual void ReducedRhs(ValueSpan b, MutableValueSpan reduced) = 0;
  virtual void BackSubstitute(ValueSpan b, ValueSpan x_f,
                              MutableValueSpan x_e) = 0;

  const Context& context() const { return f_blocks_.context(); }
  const SquareBlocks& f_blocks() const { return f_blocks_; }
  int64_t num_e_cols() const { return num_e_cols_; }
  int64_t num_f_cols() const { return f_blocks_.num_cols(); }

 protected:
  SchurOperator(const Layout& layout, int32_t num_e_blocks)
      : f_blocks_(layout, num_e_blocks, layout.pattern.num_col_blocks),
        num_e_cols_(layout.sizes.num_cols - f_blocks_.num_cols()) {}

 private:
  SquareBlocks f_blocks_;
  int64_t num_e_cols_;
};

// The two kinds. The first is null for a layout that it cannot take.
std::unique_ptr<SchurOperator> SchurInBands(const Layout& layout,
                                            int32_t num_e_blocks,
                                            const BandRules& rules);
std::unique_ptr<SchurOperator> SchurFromSums(const Layout& layout,
                                             int32_t num_e_blocks);

// Writes both triangles of each block, from the lower one, and adds D².
void WriteWholeBlocks(const SquareBlocks& shape, const double* lower,
                      ValueSpan diagonal, MutableValueSpan whole);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_STEP_SCHUR_OPERATOR_H_
