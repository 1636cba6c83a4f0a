/* Which backups are a store's own, and which of them it may delete. */
#include "src/backup/catalog.h"
#include "tests/unit/support/unit.h"

/* A letter for each backup's origin, the oldest first. A question mark is an unknown one. */
static uint64_t id_of(char letter) {
    return letter == '?' ? ORIGIN_UNKNOWN : (uint64_t)letter;
}

static const struct {
    const char *why;
    const char *origins;
    uint64_t keep;
    const char *named;
    const char *want; /* A dash for each that goes. */
} prunings[] = {
    {"without a number all stay", "aaa", 0, "", "aaa"},
    {"the oldest go", "aaaa", 2, "", "--aa"},
    {"another store's stay, and take no place", "ababba", 2, "", "-babba"},
    {"those of unknown origin stay", "??aa", 1, "", "?\?-a"},
    {"even if the newest is unknown too", "a??", 1, "", "a??"},
    {"unless they are named", "a???", 2, "?", "a-??"},
    {"a named origin fills the places that are left", "bbbca", 3, "b", "-bbca"},
    {"and never takes that of an own one", "abba", 2, "b", "a--a"},
    {"naming the own origin changes nothing", "aaa", 2, "a", "-aa"},
};

TEST_EACH(a_store_prunes_its_own_and_what_is_named, prunings) {
    char *got = (char *)arena_copy(&scratch, slice_of(prunings[_i].origins)).ptr;
    struct catalog catalog = {strlen(got), arena_new(&scratch, struct catalog_entry, strlen(got))};
    for (size_t i = 0; i < catalog.count; i++)
        catalog.entries[i] = (struct catalog_entry){i + 1, .origin.id = id_of(got[i])};
    struct retention_policy policy = {.keep = prunings[_i].keep};
    for (const char *letter = prunings[_i].named; *letter; letter++)
        policy.named[policy.named_count++] = id_of(*letter);
    catalog_mark_surplus(&catalog, &policy);
    for (size_t i = 0; i < catalog.count; i++)
        if (catalog.entries[i].is_surplus)
            got[i] = '-';
    ck_assert_msg(g_str_equal(got, prunings[_i].want), "%s: %s", prunings[_i].why, got);
}

#define STORE(cluster, index, first, second) \
    .cluster_id = (cluster), .applied_index = (index), .folder_count = 2, .folders = {first, second}

static const struct {
    const char *why;
    struct origin store;
    uint64_t want;
} stores[] = {
    {"the same store", {STORE(7, 200, 1, 2)}, 'a'},
    {"a member was replaced", {STORE(7, 300, 9, 1)}, 'a'},
    {"a recovery keeps the folders", {STORE(8, 300, 1, 2)}, ORIGIN_UNKNOWN},
    {"a copy keeps the cluster's id", {STORE(7, 300, 8, 9)}, ORIGIN_UNKNOWN},
    {"a copy that has backed up before", {STORE(7, 300, 3, 4)}, 'b'},
    {"rolled back to between two of its backups", {STORE(7, 150, 1, 2)}, ORIGIN_UNKNOWN},
};

TEST_EACH(a_store_continues_only_its_own_origin, stores) {
    struct catalog_entry entries[] = {
        {.origin = {'a', STORE(7, 100, 1, 2)}},
        {.origin = {'a', STORE(7, 200, 1, 2)}},
        {.origin = {'b', STORE(7, 120, 3, 4)}},
    };
    const struct origin *found =
        catalog_find_origin(&(struct catalog){G_N_ELEMENTS(entries), entries}, &stores[_i].store);
    ck_assert_msg((found ? found->id : ORIGIN_UNKNOWN) == stores[_i].want, "%s", stores[_i].why);
}
