// The least that links objects from nvcc, and the CUDA runtime.

#include "blockcrs/context/context.h"

#include <iostream>

int main() { std::cout << blockcrs::Context::Best().Describe() << '\n'; }
