/* parts.h sends a version as a multipart upload, to Talus or to any other server.
 *
 * Invariants: The version's task names the upload before its first part is sent. So whichever node
 * tries next sends only the parts that are missing, or aborts the upload.
 *
 * Threads: It runs on the delivery's thread. */
#pragma once

#include "src/replication/send/delivery.h"

/* How the two kinds of server differ. Each function sends `outgoing`, whose query names the upload
 * and the part. */
struct part_protocol {
    const char *part_method;
    bool (*send_part)(struct delivery *delivery, const struct part_view *part,
                      struct outgoing *outgoing, struct error *err);
    bool (*complete)(struct delivery *delivery, struct outgoing *outgoing, struct error *err);
    uint64_t even_bytes; /* If it is not 0, parts of this size replace the version's own. */
};
MUST_USE bool parts_send(struct delivery *delivery, const struct part_protocol *protocol,
                         struct error *err);

/* *id is in the delivery's arena. */
MUST_USE bool parts_create(const struct delivery *delivery, struct outgoing *post, struct slice *id,
                           struct error *err);
/* Fails only if a later try may succeed. */
MUST_USE bool parts_abort(const struct delivery *delivery, struct slice id, struct error *err);
/* Aborts delivery->upload, if there is one, and takes it out of the task. */
MUST_USE bool parts_abandon(struct delivery *delivery, struct error *err);
