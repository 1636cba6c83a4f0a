/* checksums.h: S3's names for checksums, and the checks that a request asks for on its body. */
#pragma once

#include "keys/records/object_record.h"
#include "s3api/xml/xml_read.h"
#include "src/http/exchange.h"
#include "src/http/sign/payload.h"

/* "CRC32" and the like. An absent name is CHECKSUM_NONE. */
MUST_USE bool checksum_kind_parse(struct slice name, enum checksum_kind *out, struct error *err);
const char *checksum_type_name(bool composite);

/* The one x-amz-checksum-* value of a request, or of a <Part>. It is of no kind if there is none.
 * A suffix such as "-3" is dropped. */
MUST_USE bool checksum_from_headers(struct http_request *request, struct checksum *out,
                                    struct error *err);
MUST_USE bool checksum_from_xml(const struct xml_node *parent, struct arena *arena,
                                struct checksum *out, struct error *err);

/* Each writes nothing if the fingerprint has no checksum. */
void checksum_reply_header(struct exchange *exchange, const struct fingerprint *fingerprint);
void checksum_write_xml(GString *out, const struct fingerprint *fingerprint);
/* ChecksumAlgorithm and ChecksumType, as listings have them, unless it is of no kind. */
void checksum_write_kind(GString *out, enum checksum_kind kind, bool composite);

/* Zeroed, it computes and checks nothing. It holds no resources. */
struct body_checks {
    struct checksum expected_md5;
    struct hasher hasher;
    struct hasher fallback; /* As in struct part_record. */
    struct checksum expected;
    bool expects_trailer;
};

MUST_USE bool body_checks_read_md5(struct body_checks *checks, struct http_request *request,
                                   struct error *err);
/* Reads the checksum that a header gives, a trailer will give or the request wants computed. */
MUST_USE bool body_checks_read_checksum(struct body_checks *checks, struct http_request *request,
                                        const struct payload *payload, struct error *err);
void body_checks_update(struct body_checks *checks, struct slice bytes);
MUST_USE bool body_checks_end(struct body_checks *checks, const struct payload *payload,
                              struct checksum *out, struct error *err);
MUST_USE bool body_checks_require_md5(const struct body_checks *checks, const struct checksum *md5,
                                      struct error *err);
