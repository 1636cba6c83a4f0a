#include "tests/unit/support/versions.h"

#include "src/object/bucket_settings.h"

static bool copy_settings(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                          void *context, struct error *err G_GNUC_UNUSED) {
    const struct bucket_record *wanted = context;
    bucket->record.versioning = wanted->versioning;
    bucket->record.has_lock = wanted->has_lock;
    bucket->record.retention = wanted->retention;
    return true;
}

static struct bucket the_bucket(void) {
    struct bucket bucket;
    assert_ok(find_bucket(BUCKET, &bucket));
    return bucket;
}

static void edit_bucket(struct bucket_record wanted) {
    struct bucket bucket = the_bucket();
    assert_ok(bucket_edit(&node.objects, &bucket, copy_settings, &wanted, &problem));
}

void set_versioning(enum versioning versioning) {
    edit_bucket((struct bucket_record){.versioning = versioning});
}

void enable_lock(struct default_retention retention) {
    edit_bucket((struct bucket_record){
        .versioning = VERSIONING_ENABLED, .has_lock = true, .retention = retention});
}

struct head find_version(const char *key, const struct version_id *id) {
    struct bucket bucket = the_bucket();
    struct head head;
    assert_ok(head_find_version(store_latest(cluster_store(node.cluster)), &bucket, slice_of(key),
                                id, &scratch, &head, &problem));
    return head;
}

struct version_id latest_id(const char *key) {
    struct head head = find_version(key, NULL);
    ck_assert(head.versionstamp != VERSIONSTAMP_ABSENT);
    return head.manifest.version;
}

struct version_id put_version(const char *key, struct slice bytes) {
    put(key, bytes);
    return latest_id(key);
}

void assert_version(const char *key, struct version_id id, struct slice bytes) {
    AUTO_DOWNLOAD download = {.head = find_version(key, &id)};
    assert_ok(head_require_object(&download.head, &id, &problem));
    assert_ok(read_view_open(&download.view, &node.objects, &problem));
    download.reader = reader_new(&download.view, &download.head, &no_cipher);
    struct slice found;
    assert_ok(read_rest(download.reader, &found));
    assert_same_bytes(found, bytes);
}

bool try_delete_version(const char *key, struct version_id id, bool bypasses) {
    struct object_deletion deletion = {&node.objects, name_of(key),
                                       .bypasses_governance = bypasses};
    deletion.name.version = &id;
    return object_delete(&deletion, &problem);
}

void delete_version(const char *key, struct version_id id) {
    assert_ok(try_delete_version(key, id, false));
}

static bool replace_lock(struct decision *decision G_GNUC_UNUSED,
                         const struct bucket *bucket G_GNUC_UNUSED,
                         const struct manifest *version G_GNUC_UNUSED,
                         struct attributes *attributes, void *context,
                         struct error *err G_GNUC_UNUSED) {
    attributes->lock = *(const struct lock *)context;
    return true;
}

bool try_set_lock(const char *key, struct version_id id, struct lock lock) {
    struct object_name name = name_of(key);
    name.version = &id;
    struct version_id changed;
    return object_amend(&node.objects, name, NO_CAUSE, replace_lock, &lock, &changed, &problem);
}

struct counters bucket_counters(enum family family) {
    struct row row = read_row(key_of(&scratch, family, the_bucket().scope));
    struct counters counters;
    assert_ok(counters_decode(row.value, &counters, &problem));
    return counters;
}
