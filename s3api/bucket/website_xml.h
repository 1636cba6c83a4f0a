/* website_xml.h converts a bucket's website configuration from and to S3's XML.
 *
 * Invariants: In a parsed configuration, every protocol and host can be sent in a header as it is.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/website.h"

enum {
    WEBSITE_DOCUMENT_BYTES_MAX = 128 * KIB,
    WEBSITE_HOST_BYTES_MAX = 1024, /* As at AWS, a host may be followed by a port and a path. */
};

MUST_USE bool website_xml_parse(struct slice text, struct arena *arena, struct website *out,
                                struct error *err);
/* Writes the children of <WebsiteConfiguration>. */
void website_xml_write(GString *out, const struct website *site);
