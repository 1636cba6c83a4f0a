/* checksum_choice.h decides which kinds of checksum can be stored, and which kind an object gets
 * when the client asks for none.
 *
 * Invariants: A checksum that the client did not ask for is never stored unmasked beside encrypted
 * bytes, because an n-bit CRC reveals n bits of the plain bytes.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/write/upload.h"

#define CHECKSUM_DEFAULT CHECKSUM_CRC64NVME

/* Fails with ERR_FORMAT_HELD if the store's format level cannot store this kind. */
MUST_USE bool checksum_require_storable(const struct objects *objects, enum checksum_kind kind,
                                        struct error *err);
/* Returns the kind for an object whose client names none. May return CHECKSUM_NONE. */
enum checksum_kind checksum_default_for_object(const struct cipher *cipher);
/* Returns the kind of part_record.fallback for a part whose own checksum is of kind `own`. May
 * return CHECKSUM_NONE. */
enum checksum_kind checksum_fallback_for_part(const struct objects *objects,
                                              const struct upload *upload,
                                              const struct cipher *cipher, enum checksum_kind own);
