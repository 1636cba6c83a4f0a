/* outgoing.h builds one request to a remote, and holds its reply.
 *
 * Threads: One thread at a time may use a request, which must not move in memory. */
#pragma once

#include "s3api/xml/xml_read.h"
#include "src/base/hash/checksum.h"
#include "src/remote/client.h"

/* Fill in `request`, but for its query and headers, and zero the rest. */
struct outgoing {
    struct remote_request request;
    struct remote_reply reply;
    struct arena arena;
};
void outgoing_release(struct outgoing *outgoing);
#define AUTO_OUTGOING AUTO(outgoing_release) struct outgoing

void outgoing_query(struct outgoing *outgoing, const char *name, struct slice value);
void outgoing_header(struct outgoing *outgoing, const char *name, struct slice value);
/* Adds Content-MD5 for an MD5, and x-amz-checksum-* for any checksum that S3 names. */
void outgoing_md5(struct outgoing *outgoing, const struct checksum *md5);
void outgoing_checksum(struct outgoing *outgoing, const struct checksum *checksum);
/* Makes the XML the body, with its MD5, and frees it. */
void outgoing_document(struct outgoing *outgoing, GString *xml);

MUST_USE bool outgoing_send(struct outgoing *outgoing, struct remote_link *link, struct error *err);

struct slice outgoing_answer(const struct outgoing *outgoing, const char *header);
bool outgoing_failed_with(const struct outgoing *outgoing, const char *code);
/* Parses the reply's body. */
MUST_USE bool outgoing_parse(struct outgoing *outgoing, const char *root,
                             const struct xml_node **out, struct error *err);
/* Fails with ERR_REMOTE_REFUSES, saying that the answer lacks `what`. */
bool outgoing_refuse_answer(const char *what, struct error *err);
