#include "keys/records/folder_record.h"
#include "tests/unit/support/unit.h"

static struct slice bucket(void) {
    return scope_bucket(&scratch, SLICE("b"), 3);
}

static bool holds(struct key_range range, struct slice key) {
    return slice_compare(range.begin, key) <= 0 && slice_compare(key, range.end) < 0;
}

static const struct {
    const char *key;
    const char *walk;
} walks[] = {
    {"top", "|"},  {"a/b/c", "a/b/|a/||"}, {"a/b/", "a/b/|a/||"},
    {"/x", "/||"}, {"a//x", "a//|a/||"},
};

TEST_EACH(the_walk_goes_from_the_nearest_folder_to_the_root, walks) {
    struct slice paths[FOLDER_DEPTH_MAX + 1];
    size_t count = folder_walk_to_root(slice_of(walks[_i].key), paths);
    g_autoptr(GString) walk = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(walk, "%.*s|", SLICE_ARGS(paths[i]));
    ck_assert_str_eq(walk->str, walks[_i].walk);
}

TEST(the_walk_starts_at_the_greatest_depth) {
    g_autofree char *key = g_strnfill(1024, '/');
    struct slice paths[FOLDER_DEPTH_MAX + 1];
    ck_assert_uint_eq(folder_walk_to_root(slice_of(key), paths), FOLDER_DEPTH_MAX + 1);
    ck_assert_uint_eq(paths[0].len, FOLDER_DEPTH_MAX);
}

static struct slice any_path(void) {
    static const struct slice steps[] = {
        {"/", 1}, {"a/", 2}, {"a\0/", 3}, {"a\x01/", 3}, {"aa/", 3}};
    struct slice path = SLICE("");
    for (uint64_t depth = any_below(4); depth > 0; depth--)
        path = arena_join(&scratch, path, steps[any_below(G_N_ELEMENTS(steps))]);
    return path;
}

TEST(the_ranges_hold_exactly_the_children_and_the_subtree) {
    for (int round = 0; round < 5000; round++) {
        struct slice path = any_path();
        struct slice other = any_path();
        struct slice key = folder_key(&scratch, bucket(), other);
        bool is_below = other.len > path.len && slice_starts_with(other, path);
        bool is_child = is_below && folder_depth(other) == folder_depth(path) + 1;
        ck_assert(holds(folder_subtree(&scratch, bucket(), path), key) == is_below);
        ck_assert(holds(folder_children(&scratch, bucket(), path), key) == is_child);
        ck_assert(
            !holds(folder_subtree(&scratch, scope_bucket(&scratch, SLICE("b"), 2), path), key));
        if (is_child)
            assert_same_bytes(folder_name_in(&scratch, key), slice_skip(other, path.len));
    }
}

TEST(a_summary_depends_on_what_is_there_and_not_on_how_it_came) {
    struct listed one = {true, 5, {1}, .md5_parts = 0};
    struct listed other = {true, 5, {1}, .md5_parts = 2};
    struct folder_summary direct = {0};
    struct folder_summary winding = {0};
    folder_summary_add(&direct, SLICE("x"), &one, 1);
    folder_summary_add(&winding, SLICE("x"), &other, 1);
    ck_assert_mem_ne(&direct, &winding, sizeof direct);
    folder_summary_add(&winding, SLICE("x"), &one, 1);
    folder_summary_add(&winding, SLICE("x"), &other, -1);
    ck_assert_mem_eq(&direct, &winding, sizeof direct);
}
