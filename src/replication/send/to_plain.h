/* to_plain.h sends a version to a server other than Talus, with the requests of any S3 client.
 *
 * Invariants: Every body has its MD5, for the server to verify. The bytes of an encrypted object go
 * only to a destination that has been seen to encrypt.
 *
 * Threads: It runs on the delivery's thread. */
#pragma once

#include "src/replication/send/delivery.h"

/* Sets delivery->receipt to what the copy is known to have. */
MUST_USE bool to_plain_send(struct delivery *delivery, struct error *err);
