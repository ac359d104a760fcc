#pragma once

// With dorsal::precompiled, the instantiations marked DORSAL_INSTANCE are compiled in precompiled.cpp alone.
#if defined(DORSAL_PRECOMPILED) && !defined(DORSAL_INSTANCE)
#define DORSAL_INSTANCE extern template
#endif
