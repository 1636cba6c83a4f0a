/* ip_range.h parses and compares IP addresses and CIDR ranges, for a policy's conditions. An IPv4
 * address is held as an IPv4-mapped IPv6 address.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/slice.h"

struct network {
    uint8_t bytes[16];
    unsigned prefix_bits;
};

/* Parses an address, with or without "/BITS". */
MUST_USE bool network_parse(struct slice text, struct network *out);
/* An IPv4 range contains no IPv6 address, and an IPv6 range no IPv4 address. */
bool network_contains(const struct network *network, const struct network *address);
/* Whether AWS counts the range as public: it is wider than /8, or than /32 in IPv6. */
bool network_is_wide(const struct network *network);
