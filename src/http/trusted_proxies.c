#include "src/http/trusted_proxies.h"

#include <netinet/in.h>

#include "src/iam/access/ip_range.h"

bool trusted_proxies_parse(struct slice text, struct arena *arena, struct trusted_proxies *out,
                           struct error *err) {
    struct network *ranges = arena_new(arena, struct network, TRUSTED_PROXIES_MAX);
    *out = (struct trusted_proxies){ranges, 0};
    while (text.ptr) {
        struct slice range = slice_trim(slice_split(&text, ','));
        if (out->count == TRUSTED_PROXIES_MAX)
            return error_set(err, ERR_INVALID_ARGUMENT, "there are over %d ranges",
                             TRUSTED_PROXIES_MAX);
        if (!network_parse(range, &ranges[out->count]))
            return error_set(err, ERR_INVALID_ARGUMENT,
                             "'%.*s' is not an address or a range like 10.0.0.0/8",
                             SLICE_ARGS(range));
        out->count++;
    }
    return true;
}

static bool is_trusted(const struct trusted_proxies *proxies, const struct network *address) {
    for (size_t i = 0; i < proxies->count; i++)
        if (network_contains(&proxies->ranges[i], address))
            return true;
    return false;
}

static bool is_port(struct slice text) {
    uint64_t port;
    return slice_to_number(text, 10, &port) && port <= UINT16_MAX;
}

/* Accepts 192.0.2.1, 192.0.2.1:80, 2001:db8::1, [2001:db8::1] and [2001:db8::1]:80. */
static bool parse_entry(struct slice entry, struct network *out) {
    struct slice host = entry;
    struct slice rest = entry;
    if (slice_take_prefix(&rest, "[")) {
        host = slice_split(&rest, ']');
        if (!rest.ptr || (rest.len && !(slice_take_prefix(&rest, ":") && is_port(rest))))
            return false;
    } else {
        struct slice before_colon = slice_split(&rest, ':');
        if (rest.ptr && is_port(rest))
            host = before_colon;
    }
    /* A link-local address may name an interface of the proxy's. */
    struct slice address = slice_split(&host, '%');
    return !memchr(entry.ptr, '/', entry.len) && network_parse(address, out);
}

/* *list is absent once its first entry is taken. */
static struct slice take_last_entry(struct slice *list) {
    const char *comma = memrchr(list->ptr, ',', list->len);
    struct slice entry = comma ? slice_skip(*list, (size_t)(comma - list->ptr) + 1) : *list;
    *list = comma ? slice_head(*list, (size_t)(comma - list->ptr)) : NO_SLICE;
    return slice_trim(entry);
}

static const struct sockaddr *to_socket_address(const struct network *address,
                                                struct arena *arena) {
    struct sockaddr_storage *storage = arena_new(arena, struct sockaddr_storage, 1);
    struct in6_addr bytes;
    memcpy(&bytes, address->bytes, sizeof bytes);
    if (IN6_IS_ADDR_V4MAPPED(&bytes))
        *(struct sockaddr_in *)storage =
            (struct sockaddr_in){AF_INET, .sin_addr = {bytes.s6_addr32[3]}};
    else
        *(struct sockaddr_in6 *)storage = (struct sockaddr_in6){AF_INET6, .sin6_addr = bytes};
    return (const struct sockaddr *)storage;
}

bool trusted_proxies_find_client(const struct trusted_proxies *proxies, struct exchange *exchange,
                                 struct error *err) {
    if (!proxies->count)
        return true;
    struct network address;
    exchange->bypasses_proxies =
        !parse_entry(slice_of(exchange_client_address(exchange)), &address) ||
        !is_trusted(proxies, &address);
    struct slice list = http_header(&exchange->request, "x-forwarded-for");
    if (exchange->bypasses_proxies || !list.ptr)
        return true;

    /* If all entries are trusted, the first is the client. */
    while (list.ptr && is_trusted(proxies, &address))
        if (!parse_entry(take_last_entry(&list), &address))
            return error_explain(err, ERR_BAD_REQUEST,
                                 "A trusted proxy has sent X-Forwarded-For with an entry that is "
                                 "not an IP address.");
    exchange->client = to_socket_address(&address, &exchange->request.arena);
    return true;
}
