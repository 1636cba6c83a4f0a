#include "tests/unit/support/lifecycle.h"

#include "src/object/bucket_settings.h"
#include "src/object/lifecycle/lifecycle_rows.h"
#include "src/object/read/version_walk.h"
#include "src/object/version/update.h"

static struct bucket bucket_named(struct slice name) {
    struct bucket bucket;
    assert_ok(find_bucket(name, &bucket));
    return bucket;
}

static struct snapshot *latest(void) {
    return store_latest(cluster_store(node.cluster));
}

void set_rules(struct slice bucket_name, const struct lifecycle_rule *rules, size_t count) {
    struct bucket bucket = bucket_named(bucket_name);
    struct slice text =
        lifecycle_rules_encode(&scratch, &(struct lifecycle_rules){rules, .count = count});
    assert_ok(bucket_put_document(&node.objects, &bucket, DOCUMENT_LIFECYCLE, text, &problem));
}

void delete_rules(void) {
    struct bucket bucket = bucket_named(BUCKET);
    assert_ok(lifecycle_delete_rules(&node.objects, &bucket, &problem));
}

struct version_id put_sized(const char *key, size_t size) {
    return put_version(key, noise(1, size));
}

static bool replace_attributes(struct decision *decision G_GNUC_UNUSED,
                               const struct bucket *bucket G_GNUC_UNUSED,
                               const struct manifest *version G_GNUC_UNUSED,
                               struct attributes *attributes, void *context,
                               struct error *err G_GNUC_UNUSED) {
    *attributes = *(struct attributes *)context;
    return true;
}

void set_attributes(const char *key, struct version_id id, struct attributes attributes) {
    struct object_name name = name_of(key);
    struct version_id changed;
    name.version = &id;
    assert_ok(object_amend(&node.objects, name, NO_CAUSE, replace_attributes, &attributes, &changed,
                           &problem));
}

const char *versions_text(void) {
    struct bucket bucket = bucket_named(BUCKET);
    struct list_query everything = {0};
    g_autoptr(version_walk_t) walk = NULL;
    assert_ok(version_walk_open(latest(), &bucket, &everything, NULL, &walk, &problem));
    GString *out = g_string_new(NULL);
    for (;;) {
        struct walked_version version;
        assert_ok(version_walk_next(walk, &version, &problem));
        if (!version.key.ptr)
            return arena_take(&scratch, out).ptr;
        if (version.is_latest)
            g_string_append_printf(out, "%s%.*s", out->len ? " " : "", SLICE_ARGS(version.key));
        g_string_append_c(out, version.is_latest ? ':' : ',');
        if (version.manifest.body == BODY_DELETE_MARKER)
            g_string_append_c(out, 'x');
        else
            g_string_append_printf(out, "%zu", (size_t)version.manifest.size);
    }
}

struct lifecycle_tally run_lifecycle(size_t page_rows) {
    struct lifecycle *lifecycle = lifecycle_new(&node.objects, page_rows);
    struct lifecycle_tally tally;
    assert_ok(lifecycle_run(lifecycle, &tally, &problem));
    lifecycle_free(lifecycle);
    ck_assert(has_no_position());
    return tally;
}

bool has_no_position(void) {
    g_autoptr(scan_t) scan = rows_scan(latest(), &scratch, FAMILY_DOCUMENT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);)
        if (key.ptr[key.len - 1] != DOCUMENT_LIFECYCLE)
            return false;
    return true;
}
