/* checksum_choice.h: which checksums can be stored, and which one an object gets unasked.
 * Invariants: No checksum that a client did not ask for is stored in the clear beside encrypted
 *             bytes, since a CRC gives away as many bits of them as it has. */
#pragma once

#include "src/object/write/upload.h"

#define CHECKSUM_DEFAULT CHECKSUM_CRC64NVME

/* Fails with ERR_FORMAT_HELD if the store's format has no place for that kind. */
MUST_USE bool checksum_require_storable(const struct objects *objects, enum checksum_kind kind,
                                        struct error *err);
/* Each may be of no kind. */
enum checksum_kind checksum_default_for_object(const struct cipher *cipher);
/* That of a part_record's fallback, for a part whose own checksum is of kind `own`. */
enum checksum_kind checksum_fallback_for_part(const struct objects *objects,
                                              const struct upload *upload,
                                              const struct cipher *cipher, enum checksum_kind own);
