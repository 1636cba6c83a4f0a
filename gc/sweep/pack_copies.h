/* pack_copies.h drops from this node's packs the chunks that repack has put into extents, and the
 * copies that later uploads of the same bytes have left there.
 *
 * Invariants: A copy goes only if one snapshot shows the fence above its stamp and a stack in its
 * count record, and the stack is found intact after that snapshot was taken. If it is not, the copy
 * stays, and repack is asked to heal the stack from it. See tests/model/repack.pml.
 *
 * Threads: One thread at a time may use the struct. */
#pragma once

#include "gc/pass/collector.h"

/* What the cleaner had done at the last pass. A zeroed struct is ready for use. */
struct pack_copies {
    uint32_t open_pack;
    uint64_t moved_bytes;
    bool had_work;
};

/* Goes through the packs that collector->repacked_packs lists as due. */
MUST_USE bool pack_copies_drop(struct pack_copies *state, struct collector *collector,
                               struct error *err);
