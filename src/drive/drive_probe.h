/* drive_probe.h runs the thread that looks at every drive once a second: whether it is at its path,
 * and how much room it has. After an error, while any drive stalls, and now and then, it also tests
 * that a write reaches the disk. Only such a test puts a drive back in service.
 *
 * Invariants: A probe writes only to a folder that has the drive's identity. A drive is locked
 * while it is in order, and else not, so that its disk can be unmounted.
 *
 * Threads: One thread at a time may probe a drive. */
#pragma once

#include "src/drive/drive_set.h"

#define DRIVE_IS_LOCKED "another process is using it"

/* drive_set_free stops the thread. */
void drive_probe_start(struct drive_set *set);
/* Probes these drives now, all at once. */
void drive_probe_some(struct drive_set *set, drive_mask drives);
