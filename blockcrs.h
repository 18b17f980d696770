#ifndef BLOCKCRS_BLOCKCRS_H_
#define BLOCKCRS_BLOCKCRS_H_

// The whole core library. Each interop has a header and a target of its own.

// IWYU pragma: begin_exports
#include "blockcrs/context/allocator.h"
#include "blockcrs/context/arena.h"
#include "blockcrs/context/buffer.h"
#include "blockcrs/context/context.h"
#include "blockcrs/context/copy.h"
#include "blockcrs/context/device.h"
#include "blockcrs/context/error.h"
#include "blockcrs/context/memory_resource.h"
#include "blockcrs/context/stream.h"
#include "blockcrs/sparse/assembler.h"
#include "blockcrs/sparse/block_layout.h"
#include "blockcrs/sparse/block_matrix.h"
#include "blockcrs/sparse/bsr.h"
#include "blockcrs/sparse/cell_writer.h"
#include "blockcrs/sparse/crs.h"
#include "blockcrs/sparse/crs_view.h"
#include "blockcrs/sparse/layout_builder.h"
#include "blockcrs/sparse/schur_complement.h"
#include "blockcrs/sparse/schur_matrix.h"
#include "blockcrs/sparse/shards.h"
#include "blockcrs/sparse/step_solver.h"
#include "blockcrs/sparse/structure.h"
#include "blockcrs/sparse/sums.h"
#include "blockcrs/sparse/value_map.h"
#include "blockcrs/sparse/weigher.h"
// IWYU pragma: end_exports

#endif  // BLOCKCRS_BLOCKCRS_H_
