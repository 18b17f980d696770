#ifndef BLOCKCRS_KERNELS_TUNING_H_
#define BLOCKCRS_KERNELS_TUNING_H_

// The sizes that cut work into pieces. //bench:conversion measures their
// effect, and tests aim at their edges.
namespace blockcrs::internal {

// A line of a GPU's cache.
inline constexpr int kLineBytes = 128;

// Values that one thread block permutes.
inline constexpr int kValueTile = 4096;
// Its threads: few if they can load their values before reading the tables, and
// else more, to wait for the two in turn.
template <bool kEarlyLoads>
inline constexpr int kTileThreads = kEarlyLoads ? 256 : 512;

// Below this many values, a kernel copies sooner than cudaMemcpyAsync.
inline constexpr int kMinValuesForMemcpy = 1 << 20;

// Each window of host values costs a scattered plan a visit to all its tiles.
// From about twice this many values on, that would take longer than the bus.
inline constexpr int kMostWindowedValues = 128 << 20;

// Row blocks whose structure is planned together, one a thread.
inline constexpr int kRowBlocksPerChunk = 256;

// Shared memory in which a thread block builds columns, and the columns that
// it takes: one 16-byte store fewer than fit, so that it can align its stores.
inline constexpr int kStructureTileBytes = 32 << 10;
template <typename Index>
inline constexpr int kStructureTile =
    (kStructureTileBytes - 16) / int{sizeof(Index)};

// A structure is written with no count if its row blocks make so few repeats,
// and none has more than so many non-zeros.
inline constexpr int kMostRepeats = 8;
inline constexpr int kLargestRepeated = 4096;
// A thread then stores 16 bytes of columns so many times, with the loads for so
// many in flight. Below so many non-zeros, it stores only those.
inline constexpr int kRepeatStores = 8;
inline constexpr int kRepeatStoresAtOnce = 4;
inline constexpr int kFewNonzeros = 4 << 20;

// Below so many rows and non-zeros, spare thread blocks cost less than a wait
// for the number of tiles.
inline constexpr int kFewStructureEntries = 4 << 20;

// BSR with no plan: a thread block's values and threads, and the widest cell
// with code of its own on the CPU.
inline constexpr int kBsrTile = 2048;
inline constexpr int kBsrThreads = 256;
inline constexpr int kWidestCompiledBsr = 9;
// A host thread asks for the values that are this many ahead.
inline constexpr int kBsrValuesAhead = 512;

// A term of a sum covers this many rows of a cell, and one thread adds this
// many terms, unless either would take too much memory.
inline constexpr int kRowsPerTerm = 32;
inline constexpr int kTermsPerSegment = 64;
// See TermRules.
inline constexpr int kFewTerms = 4 << 20;
inline constexpr int kTermsPerNumber = 2;

// One thread sums a square of this many rows and columns of a product.
inline constexpr int kPatchSide = 3;
// It has the loads of so many rows in flight, which leaves registers for so
// many thread blocks on a multiprocessor.
inline constexpr int kRowsInFlight = 3;
inline constexpr int kPatchBlocksPerSm = 3;
// More blocks of a sum than this are sorted by their terms, so many at a time.
inline constexpr int kFewSumBlocks = 128 << 10;
inline constexpr int kSumBlocksPerSort = 512;

// Warps take a sum instead if its widest block is in this range, and its cells
// have so many values on average. An item is then so many terms.
inline constexpr int kNarrowestWarpSum = 4;
inline constexpr int kWidestWarpSum = 16;
inline constexpr int kSmallestWarpSumCell = 6;
inline constexpr int kTermsPerWarpItem = 4;
// Warps may go in the order of the values if there are more terms than the
// first of these. With more for each cell than the second, a warp's must lie
// within the third, in values, on average.
inline constexpr int kFewWarpTerms = 1 << 20;
inline constexpr int kTermsPerOrderedCell = 4;
inline constexpr int kNearWarpValues = 4 << 20;
// Warps take fewer items each, rather than be fewer than this.
inline constexpr int kFewSumWarps = 2048;
inline constexpr int kWarpSumThreads = 64;
// A warp has the loads of so many steps in flight, which leaves registers for
// so many thread blocks. It stores once more than so many columns are finished.
inline constexpr int kStepsInFlight = 4;
template <bool kWide>
inline constexpr int kWarpSumBlocksPerSm = kWide ? 12 : 16;
inline constexpr int kMostWaitingColumns = 20;

// A row block with so many rows and columns is multiplied by itself first, in
// square tiles of this side, so many rows at a time.
inline constexpr int kLeastDenseRows = 64;
inline constexpr int kLeastDenseColumns = 1024;
inline constexpr int kGramTile = 64;
inline constexpr int kGramRows = 16;

// Who inverts a block up to each width, and how many of them share a row. A
// wider block has the whole card or, beyond the last width, the whole host.
struct InverseClass {
  int width;
  int threads;
  int lanes;
};
inline constexpr InverseClass kInverseClasses[] = {
    {4, 1, 1}, {12, 32, 4}, {40, 128, 8}, {128, 1024, 32}};
inline constexpr int kWidestHostInverse = 400;

// Partial sums: the results in a group, and the threads and the numbers of a
// long job. Up to the first of two counts, a job is short; the second holds
// where there are so many groups that a thread block for each would be a waste.
inline constexpr int kMaxPartialWidth = 32;
inline constexpr int kPartialThreads = 128;
inline constexpr int kNumbersPerPartialJob = 16 << 10;
inline constexpr int kShortPartialJob[] = {16, 128};
inline constexpr int kManyPartialGroups = 8 << 10;

// Products cut cells down to this size.
inline constexpr int kDicedHeight = 16;
inline constexpr int kDicedWidth = kMaxPartialWidth;

// A product's tile has about this many values, unless that makes too few tiles,
// or the shared memory that is reckoned for it would be out of this range.
inline constexpr int kProductTileValues = 2304;
inline constexpr int kManyProductTiles = 512;
inline constexpr int kSmallProductTileBytes = 8 << 10;
inline constexpr int kProductTileBytes = 44 << 10;
// A row block that takes no more is never split. The two together, and some
// padding, fit in the shared memory of every supported card.
inline constexpr int kWholeRowBytes = 12 << 10;
inline constexpr int kLargestTileBytes = 64 << 10;
inline constexpr int kProductThreads = kPartialThreads;
inline constexpr int kProductTeamsPerSm = 6;
// Up to this many tiles, the launch that works on them adds their sums too.
inline constexpr int kFewProductTiles = 2048;
// A team asks the cache for the tile that is this many ahead of its own.
inline constexpr int kTilesAhead = 256;
// Aᵀy goes down the columns of a matrix with up to so many rows, columns and
// non-zeros, with no more threads than that. Each takes up to so many rows.
inline constexpr int kMostListedValues = 256 << 10;
inline constexpr int kListedRowsPerThread = 8;
// More numbers than this in a product's partial sums are gathered, so many
// partial sums at a time, with up to so many on average for each thread.
inline constexpr int kMostScatteredNumbers = 512 << 10;
inline constexpr int kPartialsPerGather = 32;
inline constexpr int kPartialsPerGatherThread = 16;
// A partial sum of a tile covers fewer than twice this many cells.
inline constexpr int kCellsPerPartial = 8;

// Tracks take E blocks and F blocks up to these widths, and themselves no more
// room than this. Other layouts are left to the sums and products.
inline constexpr int kWidestTrack = 4;
inline constexpr int kWidestStrip = kMaxPartialWidth;
inline constexpr int kLargestTrackBytes = 1000 << 10;
// One of a band's two teams, its shared memory at most, and the pairs of values
// that each of its threads loads at once.
inline constexpr int kTrackThreads = 512;
inline constexpr int kTrackTileBytes = 97 << 10;
inline constexpr int kPairsInFlight = 3;
inline constexpr int kAlikePairsInFlight = 5;
// Likewise for entries of x, and the entries of a diagonal block that it sums.
inline constexpr int kEntriesInFlight = 6;
inline constexpr int kBlockEntriesAtOnce = 9;
// Tiles have code of their own if each slice is a point and a camera: a cell of
// this width in E, and one of either of these in F.
inline constexpr int kPointWidth = 3;
inline constexpr int kCameraWidths[] = {6, 9};
// How many times as long a track takes if it is too large for that memory.
inline constexpr int kInPlaceCost = 3;
// A host thread asks for the values of the cell that is this many ahead.
inline constexpr int kCellsAheadOfTracks = 24;
// A band takes no less. A GPU has one for each multiprocessor.
inline constexpr int kSmallBandBytes = 16 << 10;
inline constexpr int kHostBands = 128;

// Weights have code for each height of matrix up to this.
inline constexpr int kTallestCompiledMatrix = 8;

// The CPU's tiles: their least size and, in a large matrix, their number.
inline constexpr int kHostTileBytes = 64 << 10;
inline constexpr int kHostTiles = 256;

// The most repeats of a cell that one thread of an Assembler adds. Untuned.
inline constexpr int kAssemblyTerms = 64;

}  // namespace blockcrs::internal

#endif  // BLOCKCRS_KERNELS_TUNING_H_
