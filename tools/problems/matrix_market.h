#ifndef BLOCKCRS_TOOLS_PROBLEMS_MATRIX_MARKET_H_
#define BLOCKCRS_TOOLS_PROBLEMS_MATRIX_MARKET_H_

#include "blockcrs/tools/io/text_reader.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {

// The banner looks like a comment, and other comments may come before it. Moves
// over those, and returns whether the banner is next.
bool FindBanner(TextReader& text);

// A real, integer or pattern matrix, with symmetric storage expanded, cut into
// blocks as `options` say. Throws FileError.
Problem ParseMatrixMarket(TextReader& text, const ReadOptions& options);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_MATRIX_MARKET_H_
