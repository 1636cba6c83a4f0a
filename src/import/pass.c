#include "src/import/pass.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/import/buckets.h"
#include "src/import/census.h"
#include "src/import/follow.h"
#include "src/import/version/copy.h"
#include "src/import/walk.h"

enum {
    /* Small objects share the syncs of the log, so more threads than cores pay. */
    THREADS = 32
};

struct passes {
    struct import_run *run;
    struct import_link *link;
    struct import_crew *crew;
    struct follower *follower;
    struct import_pass pass;
    struct import_checkpoint start;
};

static bool list_buckets(struct import_link *link, struct arena *arena, GArray *out,
                         struct error *err) {
    for (struct import_retry retry = {0};
         !source_list_buckets(&link->remote, arena, g_array_set_size(out, 0), err);
         arena_release(arena))
        if (!import_retry(link, &retry, err)) {
            g_array_set_size(out, 0);
            return false;
        }
    g_array_sort(out, buckets_compare);
    return true;
}

/* Keys that may not list the buckets can still import those that are named. */
static void choose_buckets(struct import_link *link, struct arena *arena, GArray *out,
                           struct findings *findings) {
    const struct import_record *job = &link->run->job.record;
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct source_bucket));
    struct error err;
    bool is_listed = list_buckets(link, arena, job->buckets.len ? listed : out, &err);
    if (!job->buckets.len && is_listed)
        buckets_note_unlisted(link->run, out, findings);
    if (!job->buckets.len && !is_listed)
        findings_note(findings, NOTE_PROBLEM, (struct import_note){0},
                      "The source's buckets cannot be listed. %s", error_message(&err));
    for (struct slice rest = job->buckets; rest.len; g_array_sort(out, buckets_compare)) {
        struct source_bucket named = {.name = slice_split(&rest, ',')};
        guint position;
        if (g_array_binary_search(listed, &named, buckets_compare, &position))
            named = g_array_index(listed, struct source_bucket, position);
        if (!g_array_binary_search(out, &named, buckets_compare, NULL))
            g_array_append_val(out, named);
    }
}

/* An expiry in Talus is a write of Talus's own, below which all later versions would go. */
static void bring_lifecycle(const struct passes *passes, const struct import_bucket *bucket,
                            bool is_whole, struct findings *findings) {
    if (passes->run->job.record.follows)
        buckets_bring_lifecycle(passes->link, bucket, NOTE_REMARK, "for a run without --follow",
                                findings);
    else if (!is_whole || (bucket->is_versioned && findings->has_failures))
        buckets_bring_lifecycle(passes->link, bucket, NOTE_PROBLEM,
                                "until all of its versions have come", findings);
    else
        buckets_bring_lifecycle(passes->link, bucket, NOTE_PROBLEM, NULL, findings);
}

/* A source may hold more than its quota, which must not keep the rest from coming. */
static void bring_quota(const struct passes *passes, const struct import_bucket *bucket,
                        bool is_whole, struct findings *findings) {
    if (passes->run->job.record.follows)
        buckets_bring_quota(passes->link, bucket, NOTE_REMARK, "for a run without --follow",
                            findings);
    else if (!is_whole || findings->has_failures)
        buckets_bring_quota(passes->link, bucket, NOTE_PROBLEM,
                            "until all of its versions have come", findings);
    else
        buckets_bring_quota(passes->link, bucket, NOTE_PROBLEM, NULL, findings);
}

static bool pass_through(struct passes *passes, const struct source_bucket *source) {
    const struct import_checkpoint *start = &passes->start;
    AUTO_FINDINGS findings;
    AUTO_FINDINGS about_settings;
    findings_init(&findings);
    findings_init(&about_settings);
    struct import_bucket bucket;
    bool is_admitted = buckets_admit(passes->link, source, &bucket, &about_settings);
    bool resumes = is_admitted && slice_equal(start->bucket, source->name) &&
                   start->generation == bucket.generation &&
                   start->is_versioned == bucket.is_versioned;
    if (!resumes)
        findings_move(&findings, &about_settings);
    follower_set_bucket(passes->follower, source->name,
                        is_admitted ? &bucket : &(struct import_bucket){0});
    if (is_admitted) {
        struct walk_order order = {passes->link, passes->crew, &passes->pass, &bucket,
                                   resumes ? start : NULL};
        bool is_whole = walk_bucket(&order, &findings);
        if (!passes->run->stop) {
            bring_lifecycle(passes, &bucket, is_whole, &findings);
            bring_quota(passes, &bucket, is_whole, &findings);
        }
    }
    return import_run_save(passes->run, &passes->pass,
                           &(struct import_checkpoint){.bucket = source->name}, &findings);
}

static bool is_behind(const struct import_checkpoint *start, struct slice bucket) {
    int order = slice_compare(bucket, start->bucket);
    return order < 0 || (order == 0 && start->bucket.len && !start->generation);
}

static void end_pass(struct decision *decision G_GNUC_UNUSED, struct import_record *record,
                     void *context) {
    const struct passes *passes = context;
    record->pass = passes->pass;
    record->whole = passes->pass;
    record->checkpoint = (struct import_checkpoint){0};
    if (!record->follows)
        record->state = IMPORT_FINISHED;
}

/* Neither failure loses anything, and the next run tries again. */
static void tidy(const struct passes *passes, uint64_t oldest_pass, bool aborts) {
    struct import_run *run = passes->run;
    struct error err;
    if (((aborts && !copy_abort_leftovers(run->objects, run->job.name, &err)) ||
         !import_trim_notes(run->objects, run->job.name, oldest_pass, &run->stop, &err)) &&
        !run->stop)
        log_warning("the import from '%s' cannot tidy up: %s", run->job.name.ptr, err.cause);
}

static bool run_pass(struct passes *passes) {
    struct import_run *run = passes->run;
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(struct source_bucket));
    AUTO_FINDINGS findings;
    findings_init(&findings);
    run->versions = passes->pass.tally.versions;
    run->bytes = passes->pass.tally.bytes;
    choose_buckets(passes->link, &arena, buckets, &findings);
    struct census *census = run->expected_versions ? NULL : census_start(run, buckets);
    bool goes_on = true;
    for (size_t i = 0; i < buckets->len && goes_on; i++) {
        const struct source_bucket *bucket = &g_array_index(buckets, struct source_bucket, i);
        goes_on = is_behind(&passes->start, bucket->name) || pass_through(passes, bucket);
    }
    census_end(census);
    /* The name sorts after every bucket's, so a runner that resumes here only ends the pass. */
    struct import_checkpoint end = {.bucket = SLICE("\xff")};
    if (!goes_on || (!slice_equal(passes->start.bucket, end.bucket) &&
                     !import_run_save(run, &passes->pass, &end, &findings)))
        return false;
    if (!run->job.record.follows)
        tidy(passes, passes->pass.number, true);
    return import_run_edit(run, end_pass, passes);
}

static bool begin_next_pass(struct passes *passes) {
    struct import_run *run = passes->run;
    AUTO_FINDINGS none;
    findings_init(&none);
    run->expected_versions = passes->pass.tally.versions;
    run->expected_bytes = passes->pass.tally.bytes;
    passes->pass =
        (struct import_pass){passes->pass.number + 1, .began_ms = objects_date_ms(run->objects)};
    passes->start = (struct import_checkpoint){0};
    return import_run_save(run, &passes->pass, &passes->start, &none);
}

static void follow(struct passes *passes) {
    struct import_run *run = passes->run;
    passes->follower = follower_start(run);
    bool goes_on = passes->pass.number > run->job.record.whole.number || begin_next_pass(passes);
    while (goes_on) {
        uint64_t began_ms = clock_monotonic_ms();
        if (!run_pass(passes))
            break;
        tidy(passes, passes->pass.number, false);
        goes_on = follower_await_pass(run, passes->follower, clock_monotonic_ms() - began_ms) &&
                  begin_next_pass(passes);
    }
    follower_end(passes->follower);
}

void pass_run_all(struct import_run *run) {
    const struct import_record *job = &run->job.record;
    AUTO_IMPORT_LINK link = import_link_open(run);
    struct passes passes = {run, &link, import_crew_start(run, THREADS), .pass = job->pass,
                            .start = job->checkpoint};
    if (!passes.crew)
        return;
    tidy(&passes, import_reported_pass(job)->number, true);
    if (job->follows)
        follow(&passes);
    else if (run_pass(&passes))
        log_info("the import from '%s' has finished, with %" PRIu64 " problems", run->job.name.ptr,
                 passes.pass.tally.notes[NOTE_PROBLEM]);
    import_crew_end(passes.crew);
}
