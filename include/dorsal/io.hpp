#pragma once

// Manifests, tables, arrays, images and RDM files: the target dorsal::io.

#include "dorsal/io/events.hpp"
#include "dorsal/io/manifest.hpp"
#include "dorsal/io/nifti_writer.hpp"
#include "dorsal/io/rdm_files.hpp"
#include "dorsal/io/recordings.hpp"
#include "dorsal/io/regions.hpp"
