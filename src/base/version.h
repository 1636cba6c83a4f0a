/* version.h holds the release number of this source tree.
 *
 * Threads: This header holds only a constant. */
#pragma once

#define TALUS_VERSION "0.1.0"
