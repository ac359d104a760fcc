// Each MISTAKE_ macro adds a model that must not compile. check.cmake lists the expected diagnostics.

#include "dorsal/layers/conv3d.hpp"
#include "dorsal/layers/static_shapes.hpp"
#include "dorsal/models/tacchetti.hpp"

using namespace dorsal;

#if defined(MISTAKE_WINDOW)
using Unpadded = Sequential<Conv3D<72, Window{9, 9}, Stride{2, 2}>, MaxPool<Region{.space = 4}, Stride{.space = 2}>,
                            Conv3D<60, Window{17, 3}>, Conv3D<5, Window{99, 1}>>;
constexpr Shape result = output_shape<Unpadded, tacchetti::paper_clip>;
#elif defined(MISTAKE_NESTED)
constexpr Shape result = output_shape<tacchetti::Model1, Shape{1, 60, 40, 40}>;
#elif defined(MISTAKE_CHANNELS)
constexpr Shape result = output_shape<Sequential<Conv3D<7, Window{3, 3}>, MaxPool<Region{.channels = 2}>>, Shape{}>;
#elif defined(MISTAKE_NOT_A_LAYER)
Sequential<Pyramid<2>, int> model;
#endif
