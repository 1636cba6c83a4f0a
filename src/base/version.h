/* version.h: the release that this source is. */
#pragma once

#define TALUS_VERSION "0.1.0"
