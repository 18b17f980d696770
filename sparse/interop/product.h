#ifndef BLOCKCRS_SPARSE_INTEROP_PRODUCT_H_
#define BLOCKCRS_SPARSE_INTEROP_PRODUCT_H_

#include <cstdint>
#include <optional>

#include "blockcrs/sparse/state_ptr.h"
#include "blockcrs/sparse/types/crs_storage.h"

struct cusparseSpMatDescr;  // What a cusparseSpMatDescr_t points to.

namespace blockcrs {

// Whether a Product is to multiply by the transpose too.
enum class Multiplies : uint8_t { kBothWays, kForward };

namespace internal {

// A Product, free of template parameters.
class AnyProduct {
 public:
  AnyProduct(const Context& context, const AnyCrs& a,
             const std::optional<AnyCrs>& a_transposed, Multiplies multiplies);
  AnyProduct(AnyProduct&&) noexcept;
  AnyProduct& operator=(AnyProduct&&) noexcept;
  ~AnyProduct();

  void Multiply(bool transposed, ValueSpan x, MutableValueSpan y, double alpha,
                double beta);
  cusparseSpMatDescr* descriptor() const;

 private:
  struct State;
  StatePtr<State> state_;
};

}  // namespace internal

// Multiplies vectors by a CRS matrix in the context's memory: with cuSPARSE on
// a GPU, and with the context's threads on the CPU. A triangle that is marked
// symmetric stands for the whole matrix. Move-only.
//
// It borrows the matrix's arrays. Their structure must be written before the
// constructor, which plans and blocks, and stay as it is; each product reads
// the values of the moment. Products are ordered on the context's stream, and
// give the same bits on every run. They take vectors in any memory, and neither
// allocate nor block if both are in the context's. One thread may use a Product
// at a time.
template <typename Scalar, typename Index = int32_t>
class Product {
 public:
  // Multiplies::kForward saves the plan for MultiplyTransposed.
  Product(const Context& context, CrsRef<Scalar, Index> a,
          Multiplies multiplies = Multiplies::kBothWays)
      : any_(context, a, std::nullopt, multiplies) {}

  // With Aᵀ stored, it needs no such plan.
  Product(const Context& context, CrsRef<Scalar, Index> a,
          CrsRef<Scalar, Index> a_transposed)
      : any_(context, a, a_transposed, Multiplies::kBothWays) {}

  // y = αAx + βy. With β = 0, y is not read; with α = 0, A and x are not.
  // Throws InvalidArgument if x or y has the wrong size, or if they overlap.
  void Multiply(Span<const Scalar> x, Span<Scalar> y, Scalar alpha = 1,
                Scalar beta = 0) {
    any_.Multiply(false, x, y, alpha, beta);
  }

  // y = αAᵀx + βy, likewise.
  void MultiplyTransposed(Span<const Scalar> x, Span<Scalar> y,
                          Scalar alpha = 1, Scalar beta = 0) {
    any_.Multiply(true, x, y, alpha, beta);
  }

  // A as stored, for the caller's own cuSPARSE calls, valid while this object
  // is. Null on the CPU and for a matrix with no entries.
  cusparseSpMatDescr* descriptor() const { return any_.descriptor(); }

 private:
  internal::AnyProduct any_;
};

}  // namespace blockcrs

#endif  // BLOCKCRS_SPARSE_INTEROP_PRODUCT_H_
