#ifndef BLOCKCRS_KERNELS_NORMAL_COLUMN_TERMS_H_
#define BLOCKCRS_KERNELS_NORMAL_COLUMN_TERMS_H_

#include "blockcrs/kernels/normal/pairing.h"

// The terms of the blocks (a, a), which the column order has sorted already.
namespace blockcrs::internal {

// `counted` is of a diagonal shape, by column.
Terms ListDiagonalTerms(const Submatrix& matrix, Reads reads,
                        const CountedTerms& counted);

// Blocks.
ColumnTerms MapColumns(const Submatrix& matrix, Reads reads, Slicing slicing);

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_NORMAL_COLUMN_TERMS_H_
