#include "src/import/buckets.h"

#include "src/iam/access/access.h"
#include "src/iam/users/bucket_policy.h"
#include "src/import/setting_merge.h"
#include "src/object/audited.h"

struct admission {
    const struct import_run *run;
    const struct source_bucket *source;
    /* The result. */
    uint64_t generation;
    const char *exposure; /* Who else can read an existing bucket, or NULL. */
};

static bool create(struct decision *decision, struct admission *admission, struct error *err) {
    const struct source_bucket *source = admission->source;
    uint64_t created_ms =
        source->created_ms ? source->created_ms : objects_date_ms(admission->run->objects);
    struct bucket bucket = {.name = source->name,
                            .record = {.created_ms = created_ms, .owner = SLICE(ROOT_USER)}};
    if (!bucket_add(decision, &bucket, NO_SLICE, err))
        return false;
    txn_set(decision->txn, key_of(decision->arena, FAMILY_IMPORTED, bucket.scope),
            ledger_bucket_encode(decision->arena,
                                 &(struct ledger_bucket){.origin = admission->run->origin}));
    admission->generation = bucket.record.generation;
    struct actor subject = {.bucket = bucket.name, .detail = SLICE("created=true")};
    return audited_append(admission->run->objects, decision, &subject, err);
}

static bool decide_admit(struct decision *decision, void *context, struct error *err) {
    struct admission *admission = context;
    struct bucket bucket;
    struct ledger_bucket mark;
    const struct policy *policy;
    admission->exposure = NULL;
    if (!bucket_find(decision->snapshot, admission->source->name, decision->arena, &bucket, err))
        return err->code == ERR_NO_SUCH_BUCKET && create(decision, admission, err);
    admission->generation = bucket.record.generation;
    if (!setting_read_mark(decision->snapshot, &bucket, &mark, err) ||
        !bucket_read_policy(decision->snapshot, &bucket, decision->arena, &policy, err))
        return false;
    if (!slice_is(bucket.record.owner, ROOT_USER))
        admission->exposure = "belongs to another user than root";
    else if (mark.origin != admission->run->origin && access_is_public(&bucket.record, policy))
        admission->exposure = "is public";
    return true;
}

static bool read_setting(struct import_link *link, struct slice bucket, enum setting_kind kind,
                         struct arena *arena, struct source_setting *out,
                         struct findings *findings) {
    struct import_note note = {.bucket = bucket};
    struct error err;
    for (struct import_retry retry = {0};
         !source_read_setting(&link->remote, bucket, kind, arena, out, &err); arena_release(arena))
        if (!import_retry(link, &retry, &err)) {
            findings_note(findings, NOTE_PROBLEM, note, "Its %s cannot be read%s. %s",
                          source_setting_name(kind),
                          kind == SETTING_VERSIONING ? ", so none of it has come" : "",
                          error_message(&err));
            return false;
        }
    for (size_t i = 0; i < out->loss_count; i++)
        findings_note(findings, NOTE_PROBLEM, note, "%s", out->losses[i]);
    return true;
}

/* Returns whether Talus now has the source's setting, or one that its operator has chosen since. */
static bool merge(struct import_link *link, struct setting_merge *merge,
                  struct findings *findings) {
    struct import_note note = {.bucket = slice_of(merge->bucket->name)};
    const char *name = source_setting_name(merge->kind);
    struct error err;
    for (struct import_retry retry = {0}; !setting_merge(merge, &err);)
        if (!import_retry(link, &retry, &err)) {
            findings_note(findings, NOTE_PROBLEM, note, "Its %s has not come. %s", name,
                          error_message(&err));
            return false;
        }
    if (merge->outcome == MERGE_ONLY_IN_TALUS)
        findings_note(findings, NOTE_REMARK, note,
                      "The bucket in Talus keeps its %s, which the source lacks.", name);
    if (merge->outcome == MERGE_CONFLICT)
        findings_note(findings, NOTE_PROBLEM, note,
                      "Its %s has not come, since the bucket in Talus keeps its own settings.",
                      name);
    return merge->outcome != MERGE_CONFLICT;
}

static void note_lacking(struct import_link *link, struct slice bucket, struct findings *findings) {
    for (size_t kind = 0; kind < LACKING_KINDS; kind++) {
        const char *loss;
        struct error err;
        for (struct import_retry retry = {0};
             !source_find_lacking(&link->remote, bucket, kind, &loss, &err);)
            if (!import_retry(link, &retry, &err))
                break;
        if (loss)
            findings_note(findings, source_lacking_is_harmless(kind) ? NOTE_REMARK : NOTE_PROBLEM,
                          (struct import_note){.bucket = bucket}, "%s", loss);
    }
}

static void bring_website(struct import_link *link, const struct import_bucket *bucket,
                          struct findings *findings) {
    AUTO_ARENA arena = {0};
    struct source_setting setting;
    if (read_setting(link, slice_of(bucket->name), SETTING_WEBSITE, &arena, &setting, findings))
        merge(link, &(struct setting_merge){link->run, bucket, SETTING_WEBSITE, .source = &setting},
              findings);
}

static void bring_settings(struct import_link *link, struct import_bucket *bucket,
                           struct findings *findings) {
    struct slice name = slice_of(bucket->name);
    bool has_block = true;
    for (enum setting_kind kind = SETTING_LOCK; kind < SETTING_LIFECYCLE; kind++) {
        AUTO_ARENA arena = {0};
        struct source_setting setting;
        bool is_read = read_setting(link, name, kind, &arena, &setting, findings);
        /* Without the block that restrains it at the source, a policy could grant more. */
        if (is_read && kind == SETTING_POLICY && setting.document.len && !has_block) {
            findings_note(findings, NOTE_PROBLEM, (struct import_note){.bucket = name},
                          "Its policy has not come, since its public access block has not.");
            continue;
        }
        bool has_come =
            is_read &&
            merge(link, &(struct setting_merge){link->run, bucket, kind, .source = &setting},
                  findings);
        if (kind == SETTING_PUBLIC_BLOCK)
            has_block = has_come;
        if (kind == SETTING_LOCK)
            bucket->has_lock = is_read && setting.record.has_lock;
    }
    bring_website(link, bucket, findings);
    note_lacking(link, name, findings);
}

static bool find_or_create(struct import_link *link, const struct source_bucket *source,
                           struct import_bucket *out, struct findings *findings) {
    struct import_note note = {.bucket = source->name};
    struct admission admission = {link->run, .source = source};
    struct error err;
    for (struct import_retry retry = {0};
         !cluster_transact(link->run->objects->cluster, decide_admit, &admission, &err);)
        if (!import_retry(link, &retry, &err)) {
            findings_note(findings, NOTE_PROBLEM, note, "None of it has come. %s",
                          error_message(&err));
            return false;
        }
    out->generation = admission.generation;
    if (!admission.exposure)
        return true;
    bool is_named = import_names_bucket(&link->run->job.record, source->name);
    if (is_named)
        findings_note(findings, NOTE_REMARK, note, "Its objects go into a bucket that %s.",
                      admission.exposure);
    else
        findings_note(findings, NOTE_PROBLEM, note,
                      "None of it has come, since the bucket in Talus %s. Name it in --buckets to "
                      "import it all the same.",
                      admission.exposure);
    return is_named;
}

static bool has_versioning(const struct import_run *run, struct slice name) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(run->objects->cluster);
    struct bucket bucket;
    struct error ignored;
    return bucket_find(snapshot, name, &arena, &bucket, &ignored) && bucket.record.versioning;
}

bool buckets_admit(struct import_link *link, const struct source_bucket *source,
                   struct import_bucket *out, struct findings *findings) {
    AUTO_ARENA arena = {0};
    struct import_note note = {.bucket = source->name};
    struct source_setting versioning;
    *out = (struct import_bucket){0};
    if (!bucket_name_is_valid(source->name)) {
        findings_note(findings, NOTE_PROBLEM, note, "None of it has come. %s",
                      error_message_of(ERR_INVALID_BUCKET_NAME));
        return false;
    }
    g_snprintf(out->name, sizeof out->name, "%.*s", SLICE_ARGS(source->name));
    if (!read_setting(link, source->name, SETTING_VERSIONING, &arena, &versioning, findings) ||
        !find_or_create(link, source, out, findings))
        return false;
    out->is_versioned = versioning.record.versioning;
    merge(link, &(struct setting_merge){link->run, out, SETTING_VERSIONING, .source = &versioning},
          findings);
    if (out->is_versioned && !has_versioning(link->run, source->name)) {
        findings_note(findings, NOTE_PROBLEM, note,
                      "None of it has come, since it has versions. Enable versioning on the bucket "
                      "in Talus.");
        return false;
    }
    bring_settings(link, out, findings);
    return true;
}

void buckets_bring_lifecycle(struct import_link *link, const struct import_bucket *bucket,
                             enum note_kind kind, const char *reason_to_wait,
                             struct findings *findings) {
    AUTO_ARENA arena = {0};
    struct import_note note = {.bucket = slice_of(bucket->name)};
    struct source_setting setting;
    if (!read_setting(link, note.bucket, SETTING_LIFECYCLE, &arena, &setting, findings))
        return;
    struct setting_merge rules = {link->run, bucket, SETTING_LIFECYCLE, &setting,
                                  .only_removes = reason_to_wait != NULL};
    if (merge(link, &rules, findings) && rules.outcome == MERGE_WITHHELD)
        findings_note(findings, kind, note, "Its lifecycle rules wait %s.", reason_to_wait);
}

void buckets_bring_quota(struct import_link *link, const struct import_bucket *bucket,
                         enum note_kind kind, const char *reason_to_wait,
                         struct findings *findings) {
    AUTO_ARENA arena = {0};
    struct import_note note = {.bucket = slice_of(bucket->name)};
    struct source_setting setting;
    if (!read_setting(link, note.bucket, SETTING_QUOTA, &arena, &setting, findings))
        return;
    if (setting.is_hidden)
        findings_note(findings, NOTE_REMARK, note,
                      "If it has a quota, that does not come: the keys lack admin:GetBucketQuota.");
    if (setting.is_unknown)
        return;
    struct setting_merge quota = {link->run, bucket, SETTING_QUOTA, &setting,
                                  .only_removes = reason_to_wait != NULL};
    if (merge(link, &quota, findings) && quota.outcome == MERGE_WITHHELD)
        findings_note(findings, kind, note, "Its quota waits %s.", reason_to_wait);
}

int buckets_compare(const void *a, const void *b) {
    return slice_compare(((const struct source_bucket *)a)->name,
                         ((const struct source_bucket *)b)->name);
}

struct comparison {
    const struct import_run *run;
    struct snapshot *snapshot;
    GArray *listed;
    struct findings *findings;
};

static bool note_if_unlisted(const struct bucket *bucket, void *context) {
    const struct comparison *comparison = context;
    struct ledger_bucket mark;
    struct error ignored;
    if (!g_array_binary_search(comparison->listed, &(struct source_bucket){.name = bucket->name},
                               buckets_compare, NULL) &&
        setting_read_mark(comparison->snapshot, bucket, &mark, &ignored) &&
        mark.origin == comparison->run->origin)
        findings_note(comparison->findings, NOTE_REMARK,
                      (struct import_note){.bucket = bucket->name},
                      "The source no longer lists this bucket. It stays in Talus.");
    return true;
}

void buckets_note_unlisted(const struct import_run *run, GArray *listed,
                           struct findings *findings) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(run->objects->cluster);
    struct error err;
    if (!bucket_list(snapshot, note_if_unlisted,
                     &(struct comparison){run, snapshot, listed, findings}, &err))
        findings_note(findings, NOTE_PROBLEM, (struct import_note){0},
                      "Talus's buckets cannot be listed. %s", error_message(&err));
}
