/* ip_range.h: IP addresses and ranges. An IPv4 one is held as its IPv6 mapping. */
#pragma once

#include "src/base/slice.h"

struct network {
    uint8_t bytes[16];
    unsigned prefix_bits;
};

/* An address, with or without "/BITS". */
MUST_USE bool network_parse(struct slice text, struct network *out);
/* A range of one family holds no address of the other. */
bool network_contains(const struct network *network, const struct network *address);
/* Whether AWS counts it as the public: wider than /8, or in IPv6 than /32. */
bool network_is_wide(const struct network *network);
