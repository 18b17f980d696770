// What every test starts with, precompiled. Parsing it is half of a test's time
// to compile.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <random>
