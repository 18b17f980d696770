#ifndef BLOCKCRS_TOOLS_PROBLEMS_G2O_H_
#define BLOCKCRS_TOOLS_PROBLEMS_G2O_H_

#include "blockcrs/tools/io/text_reader.h"
#include "blockcrs/tools/problems/problem.h"

namespace blockcrs::tools {

// The pattern of the Jacobian of a g2o, TORO or iSAM graph: a row block an
// edge, in file order, and a column block for each vertex that is not fixed,
// landmarks before the others and each by ascending id. Throws FileError.
Problem ParseG2o(TextReader& text);

}  // namespace blockcrs::tools

#endif  // BLOCKCRS_TOOLS_PROBLEMS_G2O_H_
