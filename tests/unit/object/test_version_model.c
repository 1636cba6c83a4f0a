/* Random work on versions, against a list of them for each key. */
#include "src/object/read/version_walk.h"
#include "tests/unit/support/versions.h"

/* In byte order. */
static const char *const keys[] = {"a", "a/", "a/b", "a/c/d", "ab", "b"};
static const char *const prefixes[] = {"", "", "a", "a/", "a/c/d", "c"};
static const char *const delimiters[] = {"", "", "/", "b", "/c"};
#define ANY_OF(table) (table)[any_below(G_N_ELEMENTS(table))]

enum {
    KEYS = G_N_ELEMENTS(keys),
    ROUNDS = 12,
    STEPS_PER_ROUND = 15,
};

struct version {
    struct version_id id;
    struct slice body; /* Absent for a delete marker. */
    struct lock lock;
};

static struct line {
    struct version versions[ROUNDS * STEPS_PER_ROUND]; /* The oldest first. */
    size_t count;
} lines[KEYS];
static enum versioning versioning;

static void forget(struct line *line, size_t at) {
    line->count--;
    memmove(&line->versions[at], &line->versions[at + 1],
            (line->count - at) * sizeof(struct version));
}

static struct slice current_body(const struct line *line) {
    return line->count ? line->versions[line->count - 1].body : NO_SLICE;
}

/* After a write or a delete that named no version. */
static void note_write(size_t key, struct slice body) {
    struct line *line = &lines[key];
    bool is_null = versioning != VERSIONING_ENABLED;
    for (size_t i = line->count; is_null && i-- > 0;)
        if (!line->versions[i].id.nonce)
            forget(line, i);
    if (!body.ptr && !versioning)
        return;
    struct version_id id = latest_id(keys[key]);
    ck_assert_int_eq(id.nonce == 0, is_null);
    line->versions[line->count++] = (struct version){id, .body = body};
}

static void put_in_parts(size_t key, struct slice body) {
    struct upload_name upload = create_upload(keys[key]);
    struct chosen_part part = put_part(&upload, 1, body);
    assert_ok(try_complete(upload, &part, 1));
    note_write(key, body);
}

static void copy_version(size_t source, struct version version, size_t key) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    struct object_copy copy = {.source.name = name_of(keys[source]),
                               .bucket = &bucket,
                               .key = slice_of(keys[key]),
                               .cipher = &no_cipher};
    copy.source.name.version = &version.id;
    struct put result;
    ck_assert_int_eq(copy_object(&node.objects, &copy, &scratch, &result, &problem),
                     version.body.ptr != NULL);
    if (version.body.ptr)
        note_write(key, version.body);
}

/* The retention has long ended, so only a hold forbids anything. */
static void amend(size_t key, struct version *version) {
    bool is_retained = any_below(2);
    struct lock lock = {is_retained ? LOCK_COMPLIANCE : LOCK_NONE, any_below(HOLD_ON + 1),
                        is_retained};
    ck_assert_int_eq(try_set_lock(keys[key], version->id, lock), version->body.ptr != NULL);
    if (version->body.ptr)
        version->lock = lock;
}

static void remove_version(size_t key, size_t at) {
    struct version *version = &lines[key].versions[at];
    if (version->lock.hold == HOLD_ON) {
        assert_fails(try_delete_version(keys[key], version->id, true), ERR_ACCESS_DENIED);
        version->lock.hold = HOLD_OFF;
        assert_ok(try_set_lock(keys[key], version->id, version->lock));
    }
    delete_version(keys[key], version->id);
    ck_assert(find_version(keys[key], &version->id).versionstamp == VERSIONSTAMP_ABSENT);
    forget(&lines[key], at);
}

static void take_any_step(struct slice pool) {
    static const size_t sizes[] = {0, 100, 200, ONE_CHUNK, 200 * KIB};
    struct slice body = slice_head(slice_skip(pool, any_below(3) * KIB), ANY_OF(sizes));
    size_t key = any_below(KEYS);
    struct line *line = &lines[key];
    uint64_t choice = any_below(line->count ? 14 : 7);
    size_t at = line->count ? any_below(line->count) : 0;
    if (choice < 3) {
        put(keys[key], body);
        note_write(key, body);
    } else if (choice < 4) {
        put_in_parts(key, body);
    } else if (choice < 6) {
        delete_key(keys[key]);
        note_write(key, NO_SLICE);
    } else if (choice < 7) {
        versioning = versioning == VERSIONING_ENABLED ? VERSIONING_SUSPENDED : VERSIONING_ENABLED;
        set_versioning(versioning);
    } else if (choice < 9) {
        copy_version(key, line->versions[at], any_below(KEYS));
    } else if (choice < 11) {
        amend(key, &line->versions[at]);
    } else {
        remove_version(key, choice == 11 ? line->count - 1 : at);
    }
}

static void assert_versions_and_counters(void) {
    struct counters usage = {0};
    struct counters locks = {0};
    for (size_t key = 0; key < KEYS; key++) {
        const struct line *line = &lines[key];
        bool has_current = current_body(line).ptr != NULL;
        if (has_current)
            assert_object(keys[key], current_body(line));
        else
            assert_no_object(keys[key]);
        usage.fields[USAGE_OBJECTS] += has_current;
        usage.fields[USAGE_VERSIONS] += line->count - has_current;
        for (const struct version *each = line->versions; each < line->versions + line->count;
             each++) {
            if (each->body.ptr)
                assert_version(keys[key], each->id, each->body);
            usage.fields[USAGE_BYTES] += each->body.len;
            locks.fields[LOCKS_HELD] += each->lock.hold == HOLD_ON;
            locks.fields[LOCKS_RETAINED] += each->lock.mode != LOCK_NONE;
        }
    }
    ck_assert_mem_eq(bucket_counters(FAMILY_USAGE).fields, usage.fields, sizeof usage.fields);
    ck_assert_uint_eq(bucket_counters(FAMILY_LOCKS).fields[LOCKS_HELD], locks.fields[LOCKS_HELD]);
    ck_assert_uint_eq(bucket_counters(FAMILY_LOCKS).fields[LOCKS_RETAINED],
                      locks.fields[LOCKS_RETAINED]);
}

static void describe(GString *out, struct slice key, struct version_id id, bool is_marker,
                     bool is_latest) {
    g_string_append_printf(out, "%.*s %s%s%s\n", SLICE_ARGS(key), version_id_text(id).text,
                           is_marker ? " marker" : "", is_latest ? " latest" : "");
}

/* Of the key `after`, only its `older` oldest versions are left to list. */
static const char *expected_walk(const struct list_query *query, size_t older) {
    GString *out = g_string_new(NULL);
    struct slice last_group = listing_common_prefix(query, query->after);
    for (size_t key = 0; key < KEYS; key++) {
        const struct line *line = &lines[key];
        struct slice name = slice_of(keys[key]);
        struct slice group = listing_common_prefix(query, name);
        int order = slice_compare(name, query->after);
        if (!line->count || order < 0 || !slice_starts_with(name, query->prefix))
            continue;
        if (group.ptr && !slice_equal(group, last_group))
            g_string_append_printf(out, "%.*s ...\n", SLICE_ARGS(group));
        last_group = group;
        for (size_t i = order ? line->count : older; !group.ptr && i-- > 0;)
            describe(out, name, line->versions[i].id, !line->versions[i].body.ptr,
                     i + 1 == line->count);
    }
    return arena_take(&scratch, out).ptr;
}

static const char *real_walk(const struct list_query *query, const struct version_id *marker) {
    AUTO_READ_VIEW view;
    struct bucket bucket;
    g_autoptr(version_walk_t) walk = NULL;
    assert_ok(read_view_open(&view, &node.objects, &problem));
    assert_ok(find_bucket(BUCKET, &bucket));
    assert_ok(version_walk_open(view.snapshot, &bucket, query, marker, &walk, &problem));
    GString *out = g_string_new(NULL);
    for (;;) {
        struct walked_version version;
        assert_ok(version_walk_next(walk, &version, &problem));
        if (!version.key.ptr)
            return arena_take(&scratch, out).ptr;
        struct slice group = listing_common_prefix(query, version.key);
        if (group.ptr) {
            g_string_append_printf(out, "%.*s ...\n", SLICE_ARGS(group));
            version_walk_skip(walk, group);
        } else {
            describe(out, version.key, version.manifest.version,
                     version.manifest.body == BODY_DELETE_MARKER, version.is_latest);
        }
    }
}

static void assert_walk(struct list_query query, const struct version_id *marker, size_t older) {
    assert_same_bytes(slice_of(real_walk(&query, marker)), slice_of(expected_walk(&query, older)));
}

static struct list_query any_query(const char *after) {
    return (struct list_query){.prefix = slice_of(ANY_OF(prefixes)),
                               .delimiter = slice_of(ANY_OF(delimiters)),
                               .after = slice_of(after)};
}

static void assert_walks_from_every_marker(void) {
    assert_walk((struct list_query){.prefix = SLICE(""), .after = SLICE("")}, NULL, 0);
    assert_walk(any_query(""), NULL, 0);
    for (size_t key = 0; key < KEYS; key++) {
        assert_walk(any_query(keys[key]), NULL, 0);
        for (size_t i = 0; i < lines[key].count; i++)
            assert_walk(any_query(keys[key]), &lines[key].versions[i].id, i);
    }
}

/* As a client does that deletes what it lists. A null marker that is gone has no place. */
static void remove_any_and_walk_from_it(size_t key) {
    size_t at = any_below(lines[key].count);
    struct version_id marker = lines[key].versions[at].id;
    remove_version(key, at);
    assert_walk(any_query(keys[key]), &marker, marker.nonce ? at : lines[key].count);
}

NODE_TEST_TIMES(random_work_on_versions_follows_a_simple_model, 3) {
    struct slice pool = any_bytes(210 * KIB);
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS_PER_ROUND; step++)
            take_any_step(pool);
        if (round % 4 == 3)
            collect_all();
        assert_versions_and_counters();
        assert_walks_from_every_marker();
        assert_counts_match();
    }
    for (size_t key = 0; key < KEYS; key++)
        while (lines[key].count)
            remove_any_and_walk_from_it(key);
    assert_versions_and_counters();
    collect_all();
    assert_nothing_left();
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, false, &problem));
    collect_all();
    ck_assert_uint_eq(count_rows(FAMILY_LOCKS), 0);
}
