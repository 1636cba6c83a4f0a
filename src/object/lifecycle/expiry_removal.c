#include "src/object/lifecycle/expiry_removal.h"

#include "keys/records/remote/replication_rules.h"
#include "src/object/audited.h"
#include "src/object/bucket_settings.h"
#include "src/object/lifecycle/expiry_subject.h"
#include "src/object/version/update.h"
#include "src/object/write/upload.h"

enum {
    BATCH_MAX = 128
};

struct removal {
    struct object_deletion deletion; /* First, so that one pointer is a task's context for both. */
    const struct expiry_page *page;
    const struct expiry_candidate *candidate;
    struct actor actor; /* Each decision names the rule that it has found to be due. */
};

static bool fail_not_due(struct error *err) {
    return error_set(err, ERR_PRECONDITION, "it is not due");
}

static bool was_skipped(const struct error *err) {
    return err->code == ERR_PRECONDITION || err->code == ERR_ACCESS_DENIED ||
           err->code == ERR_NO_SUCH_UPLOAD;
}

static bool read_rules(struct decision *decision, const struct bucket *bucket,
                       const struct removal *removal, struct lifecycle_rules *out,
                       struct error *err) {
    *out = removal->page->rules;
    return bucket->versionstamp == removal->page->bucket.versionstamp ||
           lifecycle_read_rules(decision->snapshot, bucket, decision->arena, out, err);
}

static bool require_due(struct decision *decision, struct removal *removal,
                        const struct lifecycle_rules *rules,
                        const struct lifecycle_subject *subject, struct error *err) {
    struct lifecycle_due due = lifecycle_due(rules, subject);
    removal->actor.session = arena_join(decision->arena, SLICE("lifecycle-rule/"), due.rule_id);
    return (subject->kind == removal->candidate->kind &&
            due.at_ms <= objects_now_ms(removal->deletion.objects)) ||
           fail_not_due(err);
}

/* A delete marker may expire only if it is the key's last row. Otherwise removing it would bring an
 * older version back. */
static bool require_only_version(struct decision *decision, const struct head *marker,
                                 struct error *err) {
    struct row row;
    struct counters line;
    return decision_read(decision, key_of(decision->arena, FAMILY_LINE, marker->scope), &row,
                         err) &&
           counters_decode(row.value, &line, err) &&
           (line.fields[LINE_ROWS] == 1 || fail_not_due(err));
}

/* A version stays until its destinations have it, so that an outage leaves no gap in the copy. One
 * under SSE-C can never be sent. */
static bool require_replicated(struct decision *decision, const struct bucket *bucket,
                               struct slice key, const struct manifest *version,
                               struct error *err) {
    if (version->attributes.encryption.kind == ENCRYPTION_CUSTOMER)
        return true;
    struct slice document;
    struct replication_rules rules;
    return bucket_read_document(decision->snapshot, bucket, DOCUMENT_REPLICATION, decision->arena,
                                &document, err) &&
           replication_rules_decode(document, decision->arena, &rules, err) &&
           (!replication_is_owed_anywhere(&rules, key, version) || fail_not_due(err));
}

static bool check_version(struct decision *decision, const struct bucket *bucket,
                          const struct head *version, void *context, struct error *err) {
    struct removal *removal = context;
    struct slice key = removal->candidate->key;
    if (version->versionstamp == VERSIONSTAMP_ABSENT)
        return fail_not_due(err);
    struct lifecycle_rules rules;
    struct head latest;
    if (!read_rules(decision, bucket, removal, &rules, err) ||
        !head_find_version(decision->snapshot, bucket, key, NULL, decision->arena, &latest, err))
        return false;
    struct lifecycle_subject subject = expiry_subject_of_latest(key, &version->manifest);
    if (!slice_equal(version->key, latest.key) &&
        !expiry_subject_of_noncurrent(decision->snapshot, bucket, &rules, key, &version->manifest,
                                      &subject, err))
        return false;
    return require_due(decision, removal, &rules, &subject, err) &&
           (subject.kind == SUBJECT_CURRENT ||
            require_replicated(decision, bucket, key, &version->manifest, err)) &&
           (subject.kind != SUBJECT_MARKER || require_only_version(decision, version, err));
}

static bool decide_abort(struct decision *decision, void *context, struct error *err) {
    struct removal *removal = context;
    struct upload_name name = {removal->deletion.name, removal->candidate->upload};
    struct upload upload;
    struct lifecycle_rules rules;
    if (!upload_require(decision, &name, &upload, err) ||
        !read_rules(decision, &upload.bucket, removal, &rules, err))
        return false;
    struct lifecycle_subject subject = {SUBJECT_UPLOAD, name.object.key,
                                        .since_ms = upload.record.initiated_ms};
    return require_due(decision, removal, &rules, &subject, err) &&
           upload_discard(removal->deletion.objects, decision, &upload, name.object.key, err) &&
           audited_append(removal->deletion.objects, decision, &(struct actor){0}, err);
}

static void init_removal(struct removal *out, const struct objects *objects,
                         const struct expiry_page *page, const struct expiry_candidate *candidate,
                         struct arena *arena) {
    /* In a bucket with versioning, a deletion that names no version adds a delete marker. */
    struct object_name name = {page->bucket.name, candidate->key, page->bucket.record.generation,
                               candidate->kind == SUBJECT_CURRENT ? NULL : &candidate->version};
    struct actor actor = {
        .operation = candidate->kind == SUBJECT_UPLOAD ? SLICE("LifecycleAbortUpload")
                                                       : SLICE("LifecycleExpiration"),
        .bucket = name.bucket,
        .key = name.key,
    };
    *out = (struct removal){{audited_as(objects, &out->actor, arena), name, .check = check_version,
                             .context = out, .cause = {.kind = EVENT_EXPIRY}},
                            page,
                            candidate,
                            actor};
}

/* The candidates must be all uploads, or all versions. */
static bool remove_batch(const struct expiry *expiry, const struct expiry_page *page,
                         const size_t *indexes, size_t count, struct error *err) {
    AUTO_ARENA arena = {0};
    struct removal *removals = arena_new(&arena, struct removal, count);
    struct task *tasks = arena_new(&arena, struct task, count);
    for (size_t i = 0; i < count; i++) {
        init_removal(&removals[i], expiry->objects, page, &page->candidates[indexes[i]], &arena);
        tasks[i].context = &removals[i];
    }
    if (page->candidates[indexes[0]].kind == SUBJECT_UPLOAD)
        cluster_transact_each(expiry->objects->cluster, decide_abort, tasks, count);
    else
        object_delete_each(expiry->objects, tasks, count);
    bool succeeded = true;
    for (size_t i = 0; i < count; i++) {
        const struct expiry_candidate *candidate = removals[i].candidate;
        if (tasks[i].succeeded) {
            expiry->removed[candidate->kind]++;
        } else if (!was_skipped(&tasks[i].err)) {
            *err = tasks[i].err;
            succeeded =
                error_wrap(err, "remove '%.*s'", SLICE_ARGS(slice_head(candidate->key, 100)));
        }
    }
    return succeeded;
}

bool expiry_require_running(const struct expiry *expiry, struct error *err) {
    return !expiry->must_stop(expiry->context) ||
           error_explain(err, ERR_UNAVAILABLE, "The pass was stopped. The next one goes on.");
}

/* Deletions of one key would make each other's checks fail, so they go in separate batches. The
 * oldest goes first, so that each version still has its successor when it is checked, and a delete
 * marker is the key's last row when its turn comes. */
static bool must_wait(const struct expiry_page *page, const bool *is_done, size_t index) {
    const struct expiry_candidate *candidate = &page->candidates[index];
    return index + 1 < page->count && !is_done[index + 1] && candidate[1].kind != SUBJECT_UPLOAD &&
           slice_equal(candidate->key, candidate[1].key);
}

static size_t choose_batch(const struct expiry_page *page, bool *is_done, size_t out[BATCH_MAX]) {
    size_t count = 0;
    for (size_t i = 0; i < page->count && count < BATCH_MAX; i++) {
        if (is_done[i] || must_wait(page, is_done, i))
            continue;
        if (count && page->candidates[i].kind == SUBJECT_UPLOAD &&
            page->candidates[out[0]].kind != SUBJECT_UPLOAD)
            break;
        is_done[i] = true;
        out[count++] = i;
    }
    return count;
}

bool expiry_remove(const struct expiry *expiry, const struct expiry_page *page, struct error *err) {
    g_autofree bool *is_done = g_new0(bool, page->count);
    size_t indexes[BATCH_MAX];
    for (size_t count; (count = choose_batch(page, is_done, indexes)) > 0;)
        if (!expiry_require_running(expiry, err) ||
            !remove_batch(expiry, page, indexes, count, err))
            return false;
    return true;
}
