#include "src/iam/access/ip_range.h"

#include <arpa/inet.h>

enum {
    ADDRESS_BITS = 128,
    MAPPING_BITS = 96,
};

static const uint8_t mapping[MAPPING_BITS / 8] = {[10] = 0xff, 0xff};

static bool is_v4(const struct network *network) {
    return network->prefix_bits >= MAPPING_BITS &&
           memcmp(network->bytes, mapping, sizeof mapping) == 0;
}

bool network_parse(struct slice text, struct network *out) {
    struct slice address = slice_split(&text, '/');
    if (!address.len)
        return false;
    g_autofree char *terminated = g_strndup(address.ptr, address.len);
    unsigned implied_bits = 0;
    if (inet_pton(AF_INET, terminated, out->bytes + sizeof mapping) == 1) {
        memcpy(out->bytes, mapping, sizeof mapping);
        implied_bits = MAPPING_BITS;
    } else if (inet_pton(AF_INET6, terminated, out->bytes) != 1) {
        return false;
    }
    uint64_t bits = ADDRESS_BITS - implied_bits;
    if (text.ptr && (!slice_to_number(text, 10, &bits) || bits > ADDRESS_BITS - implied_bits))
        return false;
    out->prefix_bits = implied_bits + (unsigned)bits;
    return true;
}

bool network_contains(const struct network *network, const struct network *address) {
    for (unsigned bit = 0; bit < network->prefix_bits; bit++)
        if ((network->bytes[bit / 8] ^ address->bytes[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return is_v4(network) == is_v4(address);
}

bool network_is_wide(const struct network *network) {
    return network->prefix_bits < (is_v4(network) ? MAPPING_BITS + 8 : 32);
}
