#include "cuda/for_each.h"
#include "tests/gpu/test_kernels.h"

namespace keyfold::gpu {

void add_places(Context& context, DeviceArray<Index>& values, std::size_t count) {
  const auto span = values.span();
  for_each(context, count, [=] KEYFOLD_DEVICE(Index i) { span[i] += i + 1; });
}

}  // namespace keyfold::gpu
