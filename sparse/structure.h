#ifndef BLOCKCRS_SPARSE_STRUCTURE_H_
#define BLOCKCRS_SPARSE_STRUCTURE_H_

#include <cstdint>

#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/types/selection.h"

// CRS structure into the caller's own arrays, with no value array.
//
// These calls may wait for the stream to plan; the arrays are then written
// in stream order. Counts that do not fit the arrays' index type throw
// Overflow, and short arrays InvalidArgument, before anything is written.
namespace blockcrs {

CrsSizes SizesOf(const BlockLayout& layout, Selection selection = {});

void WriteStructure(const BlockLayout& layout, Selection selection,
                    StructureArrays arrays);

// E and F in one pass.
void WriteStructure(const BlockLayout& layout, int32_t num_e_blocks,
                    StructureArrays e, StructureArrays f);

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_STRUCTURE_H_
