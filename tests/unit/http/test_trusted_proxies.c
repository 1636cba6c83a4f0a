/* Which address a request has behind proxies. */
#include <netdb.h>

#include "src/http/trusted_proxies.h"
#include "tests/unit/support/unit.h"

#define PROXIES "10.0.0.0/8, 2001:db8:1::/48,fe80::1"
#define REFUSED NULL

static const struct {
    const char *why;
    const char *peer;
    const char *lines; /* The values of X-Forwarded-For, one on each line, or NULL. */
    const char *want;
} requests[] = {
    {"a proxy names its client", "10.0.0.1", "192.0.2.1", "192.0.2.1"},
    {"nobody else does", "192.0.2.9", "192.0.2.1", "192.0.2.9"},
    {"nor is another's header even read", "192.0.2.9", "unknown", "192.0.2.9"},
    {"a proxy's own request", "10.0.0.1", NULL, "10.0.0.1"},
    {"what the client wrote is ignored", "10.0.0.1", "192.0.2.7, 192.0.2.1", "192.0.2.1"},
    {"even a trusted address", "10.0.0.1", "10.0.0.2, 192.0.2.1", "192.0.2.1"},
    {"and even rubbish", "10.0.0.1", "[,, 192.0.2.1", "192.0.2.1"},
    {"a chain of proxies", "10.0.0.1", "192.0.2.1,10.0.0.3 ,\t2001:db8:1::2", "192.0.2.1"},
    {"lines keep their order", "10.0.0.1", "192.0.2.7\n192.0.2.1\n10.0.0.3", "192.0.2.1"},
    {"all are trusted", "10.0.0.1", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
    {"every count of digits", "10.0.0.1", "255.100.99.0", "255.100.99.0"},
    {"a port", "10.0.0.1", "192.0.2.1:4711", "192.0.2.1"},
    {"IPv6", "2001:db8:1::1", "2001:DB8:2:0::80", "2001:db8:2::80"},
    {"brackets", "10.0.0.1", "[2001:db8:2::1]", "2001:db8:2::1"},
    {"brackets and a port", "10.0.0.1", "[2001:db8:2::1]:4711", "2001:db8:2::1"},
    {"a zone", "fe80::1%1", "fe80::2%eth0", "fe80::2"},
    {"a mapped client", "10.0.0.1", "::ffff:192.0.2.1", "192.0.2.1"},
    {"mapped proxies", "::ffff:10.0.0.1", "192.0.2.1, ::ffff:10.0.0.2", "192.0.2.1"},
    {"a word", "10.0.0.1", "192.0.2.1, unknown", REFUSED},
    {"a word before a proxy", "10.0.0.1", "unknown, 10.0.0.2", REFUSED},
    {"an empty header", "10.0.0.1", " ", REFUSED},
    {"an empty last entry", "10.0.0.1", "192.0.2.1,", REFUSED},
    {"a range", "10.0.0.1", "192.0.2.0/24", REFUSED},
    {"a short form", "10.0.0.1", "127.1", REFUSED},
    {"a port out of range", "10.0.0.1", "192.0.2.1:65536", REFUSED},
    {"an open bracket", "10.0.0.1", "[::1", REFUSED},
    {"text after a bracket", "10.0.0.1", "[::1]x", REFUSED},
    {"two addresses without a comma", "10.0.0.1", "192.0.2.1 192.0.2.2", REFUSED},
};

static struct exchange *exchange_from(const char *peer, const char *lines) {
    struct addrinfo *found = NULL;
    ck_assert_int_eq(
        getaddrinfo(peer, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found), 0);
    struct sockaddr_storage *address = arena_new(&scratch, struct sockaddr_storage, 1);
    memcpy(address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);

    struct exchange *exchange = exchange_new(NULL);
    arena_on_release(&scratch, (GDestroyNotify)exchange_free, exchange);
    exchange->client = (const struct sockaddr *)address;
    for (struct slice rest = slice_of(lines); rest.ptr;)
        http_add_header(&exchange->request, SLICE("X-Forwarded-For"), slice_split(&rest, '\n'));
    assert_ok(http_finish_headers(&exchange->request, &problem));
    return exchange;
}

TEST_EACH(the_client_is_the_last_address_that_is_not_trusted, requests) {
    struct trusted_proxies proxies;
    assert_ok(trusted_proxies_parse(SLICE(PROXIES), &scratch, &proxies, &problem));
    struct exchange *exchange = exchange_from(requests[_i].peer, requests[_i].lines);
    bool is_found = trusted_proxies_find_client(&proxies, exchange, &problem);
    const char *got = is_found ? exchange_client_address(exchange) : REFUSED;
    ck_assert_msg(g_strcmp0(got, requests[_i].want) == 0, "%s: %s", requests[_i].why,
                  got ? got : "refused");
    ck_assert(is_found || problem.code == ERR_BAD_REQUEST);
    ck_assert(exchange->bypasses_proxies == g_str_has_prefix(requests[_i].peer, "192."));
}

TEST(without_a_list_the_header_is_ignored) {
    struct exchange *exchange = exchange_from("10.0.0.1", "192.0.2.1");
    assert_ok(trusted_proxies_find_client(&(struct trusted_proxies){0}, exchange, &problem));
    ck_assert_str_eq(exchange_client_address(exchange), "10.0.0.1");
    ck_assert(!exchange->bypasses_proxies);
}

static const char *const bad_lists[] = {"", "10.0.0.1,", "10.0.0.0/33", "proxy", "10.0.0.1:80"};

TEST_EACH(a_list_holds_only_ranges, bad_lists) {
    struct trusted_proxies proxies;
    assert_fails(trusted_proxies_parse(slice_of(bad_lists[_i]), &scratch, &proxies, &problem),
                 ERR_INVALID_ARGUMENT);
}

TEST(a_list_has_a_limit) {
    struct trusted_proxies proxies;
    g_autoptr(GString) list = g_string_new("::1");
    for (size_t i = 1; i < TRUSTED_PROXIES_MAX; i++)
        g_string_append(list, ",::1");
    assert_ok(trusted_proxies_parse(slice_of_string(list), &scratch, &proxies, &problem));
    g_string_append(list, ",::1");
    assert_fails(trusted_proxies_parse(slice_of_string(list), &scratch, &proxies, &problem),
                 ERR_INVALID_ARGUMENT);
}
