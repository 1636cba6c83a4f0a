/* When the keys of a provider are fetched, and how long they serve. */
#include <stdatomic.h>

#include "src/iam/oidc/key_cache.h"
#include "tests/unit/support/unit.h"

static atomic_uint_fast64_t now;
static atomic_int fetches;
static atomic_bool is_down;
static GMutex answering; /* A test holds it to make the provider hang. */

static uint64_t read_clock(void) {
    return now;
}

/* In place of keys, it gives the number of the fetch. */
static bool fetch(const struct issuer *from G_GNUC_UNUSED, json_t **keys, struct error *err) {
    int number = ++fetches;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&answering);
    if (is_down)
        return error_code(err, ERR_PROVIDER_FAILS);
    *keys = json_integer(number);
    return true;
}

static struct key_cache cache = {.fetch = fetch, .now_ms = read_clock};
static const struct issuer issuer = {.url = {"https://id.test", sizeof "https://id.test" - 1}};

/* Both give 0 for no keys. */
static json_int_t fresh(const struct issuer *of) {
    json_auto_t *keys = key_cache_get_fresh(&cache, of);
    return json_integer_value(keys);
}

static json_int_t refresh(const struct issuer *of, bool must_succeed) {
    json_auto_t *keys = NULL;
    struct error err;
    ck_assert(key_cache_refresh(&cache, of, &keys, &err) == must_succeed);
    ck_assert(must_succeed || err.code == ERR_PROVIDER_FAILS);
    return json_integer_value(keys);
}

static void tear_down(void) {
    key_cache_clear(&cache);
}

#define CACHE_TEST(name) TEST_WITH(name, .runs = 1, .tear_down = tear_down)

CACHE_TEST(keys_are_fresh_for_a_while) {
    ck_assert_int_eq(fresh(&issuer), 0);
    ck_assert_int_eq(refresh(&issuer, true), 1);
    now += KEY_CACHE_FRESH_MS - 1;
    ck_assert_int_eq(fresh(&issuer), 1);
    now++;
    ck_assert_int_eq(fresh(&issuer), 0);
    ck_assert_int_eq(refresh(&issuer, true), 2);
    ck_assert_int_eq(fresh(&issuer), 2);
}

CACHE_TEST(keys_outlast_a_provider_that_is_down_for_a_while) {
    ck_assert_int_eq(refresh(&issuer, true), 1);
    is_down = true;
    now += KEY_CACHE_STALE_MS - 1;
    ck_assert_int_eq(refresh(&issuer, false), 1);
    now++;
    ck_assert_int_eq(refresh(&issuer, false), 0);
    is_down = false;
    ck_assert_int_eq(refresh(&issuer, true), 4);
}

TEST_WITH(fetches_have_a_rate_whether_or_not_they_fail, .runs = 2, .tear_down = tear_down) {
    is_down = _i;
    for (int i = 0; i < 2 * KEY_CACHE_FETCH_BURST; i++)
        refresh(&issuer, !is_down);
    now += KEY_CACHE_FETCH_INTERVAL_MS - 1;
    refresh(&issuer, !is_down);
    ck_assert_int_eq(fetches, KEY_CACHE_FETCH_BURST);
    now++;
    refresh(&issuer, !is_down);
    refresh(&issuer, !is_down);
    ck_assert_int_eq(fetches, KEY_CACHE_FETCH_BURST + 1);
}

CACHE_TEST(other_thumbprints_get_no_cached_keys) {
    struct issuer changed = {issuer.url, .thumbprints = SLICE("other")};
    ck_assert_int_eq(refresh(&issuer, true), 1);
    is_down = true;
    ck_assert_int_eq(fresh(&changed), 0);
    ck_assert_int_eq(refresh(&changed, false), 0);
}

static const struct issuer *numbered(int number) {
    struct issuer *made = arena_new(&scratch, struct issuer, 1);
    made->url = slice_of(arena_printf(&scratch, "https://id.test/%d", number));
    return made;
}

CACHE_TEST(the_issuer_that_was_used_longest_ago_makes_room) {
    for (int i = 1; i <= KEY_CACHE_ISSUERS_MAX; i++)
        refresh(numbered(i), true);
    ck_assert_int_eq(fresh(numbered(1)), 1);
    refresh(&issuer, true);
    ck_assert_int_eq(fresh(numbered(1)), 1);
    ck_assert_int_eq(fresh(numbered(2)), 0);
    ck_assert_int_eq(fresh(numbered(3)), 3);
}

static atomic_int refusals;

static void *ask(void *unused G_GNUC_UNUSED) {
    json_auto_t *keys = NULL;
    struct error err;
    if (!key_cache_refresh(&cache, &issuer, &keys, &err))
        refusals++;
    return GINT_TO_POINTER(json_integer_value(keys));
}

CACHE_TEST(callers_share_one_fetch_and_only_so_many_wait) {
    GThread *threads[1 + KEY_CACHE_WAITERS_MAX + 1];
    g_mutex_lock(&answering);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("caller", ask, NULL);
    while (!refusals)
        g_usleep(1000);
    g_mutex_unlock(&answering);
    int served = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        served += GPOINTER_TO_INT(g_thread_join(threads[i])) == 1;
    ck_assert_int_eq(served, 1 + KEY_CACHE_WAITERS_MAX);
    ck_assert_int_eq(fetches, 1);
}

CACHE_TEST(nobody_else_waits_for_a_provider_that_has_failed) {
    ck_assert_int_eq(refresh(&issuer, true), 1);
    is_down = true;
    ck_assert_int_eq(refresh(&issuer, false), 1);
    g_mutex_lock(&answering);
    GThread *asking = g_thread_new("caller", ask, NULL);
    while (fetches < 3)
        g_usleep(1000);
    ck_assert_int_eq(refresh(&issuer, false), 1);
    g_mutex_unlock(&answering);
    g_thread_join(asking);
}
