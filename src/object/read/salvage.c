#include "src/object/read/salvage.h"

static void report(const struct salvage *salvage, struct slice bucket, struct error *loss) {
    if (bucket.len)
        error_prefix(loss, "the bucket %.*s", SLICE_ARGS(bucket));
    salvage->report_loss(loss->cause, salvage->context);
}

static void report_status(const struct salvage *salvage, struct slice bucket, struct scan *scan) {
    struct error loss;
    if (!scan_status(scan, &loss))
        report(salvage, bucket, &loss);
}

bool salvage_buckets(const struct salvage *salvage, salvaged_bucket_fn *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(salvage->snapshot, &arena, FAMILY_BUCKET, NO_SLICE);
    scan_skip_damage(scan);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice name = scope_parse(&arena, key_scope(FAMILY_BUCKET, key)).bucket;
        struct bucket bucket;
        struct error loss;
        if (!bucket_find(salvage->snapshot, name, &arena, &bucket, &loss))
            report(salvage, name, &loss);
        else if (!visit(salvage, &bucket, err))
            return false;
    }
    report_status(salvage, NO_SLICE, scan);
    return true;
}

static bool visit_row(const struct salvage *salvage, const struct bucket *bucket, struct slice key,
                      struct salvaged *found, salvaged_row_fn *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    found->name = scope_parse(&arena, key_scope(found->family, key));
    if (found->name.depth < SCOPE_OBJECT) {
        report(salvage, bucket->name,
               error_fill(&(struct error){0}, ERR_CORRUPT, false, "a key is damaged"));
        return true;
    }
    found->object_scope = scope_object(&arena, bucket->scope, found->name.object);
    return visit(found, salvage->context, err);
}

bool salvage_rows(const struct salvage *salvage, const struct bucket *bucket, enum family family,
                  salvaged_row_fn *visit, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(salvage->snapshot, &arena, family, bucket->scope);
    scan_skip_damage(scan);
    struct salvaged found = {.family = family};
    for (struct slice key; row_next(scan, &key, &found.row);)
        if (!visit_row(salvage, bucket, key, &found, visit, err))
            return false;
    report_status(salvage, bucket->name, scan);
    return true;
}
