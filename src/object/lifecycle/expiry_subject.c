#include "src/object/lifecycle/expiry_subject.h"

struct lifecycle_subject expiry_subject_of_latest(struct slice key,
                                                  const struct manifest *manifest) {
    return (struct lifecycle_subject){
        .kind = manifest->body == BODY_DELETE_MARKER ? SUBJECT_MARKER : SUBJECT_CURRENT,
        .key = key,
        .size = manifest->size,
        .tags = manifest->attributes.tags,
        .since_ms = manifest->modified_ms,
    };
}

uint64_t expiry_successor_ms(const struct manifest *successor) {
    return MAX(successor->modified_ms, successor->arrived_ms);
}

void expiry_subject_supersede(struct lifecycle_subject *subject, uint64_t successor_ms,
                              uint64_t newer_noncurrent) {
    subject->kind = SUBJECT_NONCURRENT;
    /* The successor may be from a node whose clock is behind. */
    subject->since_ms = MAX(subject->since_ms, successor_ms);
    subject->newer_noncurrent = newer_noncurrent;
}

/* The range of a key's noncurrent versions that are newer than `version`. */
struct newer_versions {
    struct snapshot *snapshot;
    struct arena *arena;
    struct slice base; /* The prefix of the key's rows in the version family. */
    struct version_id latest;
    struct version_id version;
};

static uint64_t max_distance(const struct newer_versions *newer) {
    return newer->latest.sequence - newer->version.sequence;
}

/* Scans from `distance` above the version's sequence down to the version. That and the latest
 * version are left out. */
static struct scan *scan_newer(const struct newer_versions *newer, uint64_t distance) {
    struct arena *arena = newer->arena;
    struct version_id first = {.sequence = newer->version.sequence + distance};
    struct slice begin = distance < max_distance(newer)
                             ? scope_version(arena, newer->base, first)
                             : key_after(arena, scope_version(arena, newer->base, newer->latest));
    return scan_open(newer->snapshot, begin, scope_version(arena, newer->base, newer->version));
}

static bool count_newer(const struct newer_versions *newer, uint64_t limit, uint64_t *out,
                        struct error *err) {
    *out = 0;
    /* The scan may have to step over many deleted rows. */
    if (!limit)
        return true;
    g_autoptr(scan_t) scan = scan_newer(newer, max_distance(newer));
    struct slice key;
    struct row row;
    while (*out < limit && row_next(scan, &key, &row))
        (*out)++;
    return scan_status(scan, err);
}

/* Finds when the next newer version was written. Scans run only from newer to older, so this
 * widens the distance at which it starts until it meets a row. Leaves *out_ms unchanged if the
 * successor is the latest version. */
static bool find_successor(const struct newer_versions *newer, uint64_t *out_ms,
                           struct error *err) {
    enum {
        WIDENING = 16
    };
    for (uint64_t distance = 1;; distance = MIN(distance, UINT64_MAX / WIDENING) * WIDENING) {
        g_autoptr(scan_t) scan = scan_newer(newer, MIN(distance, max_distance(newer)));
        bool is_found = false;
        struct row row;
        for (struct slice key; row_next(scan, &key, &row); is_found = true) {
            struct manifest manifest;
            if (!manifest_decode(row.value, &manifest, err))
                return false;
            *out_ms = expiry_successor_ms(&manifest);
        }
        if (!scan_status(scan, err))
            return false;
        if (is_found || distance >= max_distance(newer))
            return true;
    }
}

bool expiry_subject_of_noncurrent(struct snapshot *snapshot, const struct bucket *bucket,
                                  const struct lifecycle_rules *rules, struct slice key,
                                  const struct manifest *manifest, struct lifecycle_subject *out,
                                  struct error *err) {
    AUTO_ARENA arena = {0};
    struct head latest;
    if (!head_find_version(snapshot, bucket, key, NULL, &arena, &latest, err))
        return false;
    if (!version_id_is_later(&latest.manifest.version, &manifest->version))
        return error_set(err, ERR_CORRUPT, "a key's versions are out of order");
    struct newer_versions newer = {snapshot, &arena, key_of(&arena, FAMILY_VERSION, latest.scope),
                                   latest.manifest.version, manifest->version};
    uint64_t successor_ms = expiry_successor_ms(&latest.manifest);
    uint64_t count;
    if (!find_successor(&newer, &successor_ms, err) ||
        !count_newer(&newer, lifecycle_most_kept(rules), &count, err))
        return false;
    *out = expiry_subject_of_latest(key, manifest);
    expiry_subject_supersede(out, successor_ms, count);
    return true;
}
