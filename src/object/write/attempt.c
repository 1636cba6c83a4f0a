#include "src/object/write/attempt.h"

#include "gc/release/release.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/object/write/upload_pipeline.h"

enum {
    ANCHOR_TRIES = 16
};

struct attempt {
    const struct objects *objects;
    struct attempt_target target;
    struct arena arena;
    uint64_t id;
    struct slice upload_scope;
    struct slice scope;
    struct pin pin;
    struct stage_plan plan;
    struct intake intake;
    uint64_t committed_bytes;
    bool has_marker;
    bool may_have_marker; /* Also where the outcome of a commit is unknown. */

    /* Of the batch being committed. */
    const struct stage *stage;
    bool is_inline;
    publish_attempt_fn *publish; /* Set for the last batch. */
    void *publish_context;
};

static commit_stage_fn commit_staged;

bool attempt_begin(const struct objects *objects, const struct attempt_target *target,
                   uint64_t expected_bytes, struct attempt **out, struct error *err) {
    g_autoptr(attempt_t) attempt = g_new0(struct attempt, 1);
    attempt->objects = objects;
    attempt->target = *target;
    attempt->plan =
        (struct stage_plan){objects->budget, target->cipher, .expected_bytes = expected_bytes};
    intake_init(&attempt->intake, objects->copies, &attempt->plan, commit_staged, attempt);
    if (!copies_require_room(objects->copies, err))
        return false;
    struct arena *arena = &attempt->arena;
    /* A whole object's upload id is new already. Tries at a part share theirs. */
    attempt->id = target->part ? random_id() : 0;
    struct slice object_scope = scope_object(arena, target->bucket.scope, target->key);
    attempt->upload_scope = scope_upload(arena, object_scope, target->upload);
    struct slice part_scope = scope_part(arena, attempt->upload_scope, target->part);
    attempt->scope = scope_attempt(arena, part_scope, attempt->id);
    pin_attempt(&attempt->pin, objects->pins, attempt->scope);
    *out = g_steal_pointer(&attempt);
    return true;
}

void attempt_allow_reuse(struct attempt *attempt) {
    attempt->plan.may_reuse = true;
}

static bool confirm_upload(struct decision *decision, const struct attempt *attempt,
                           struct error *err) {
    struct row row;
    struct slice key = key_of(decision->arena, FAMILY_UPLOAD, attempt->upload_scope);
    if (!decision_read(decision, key, &row, err))
        return false;
    return row.value.ptr || error_code(err, ERR_NO_SUCH_UPLOAD);
}

static bool read_is_staging(struct decision *decision, const struct attempt *attempt,
                            bool *is_staging, struct error *err) {
    struct row row;
    struct marker marker = {.state = MARKER_RELEASING};
    struct slice key = key_of(decision->arena, FAMILY_MARKER, attempt->scope);
    if (!decision_read(decision, key, &row, err) ||
        (row.value.ptr && !marker_decode(row.value, &marker, err)))
        return false;
    *is_staging = marker.state == MARKER_STAGING;
    return true;
}

static bool declare_marker(struct decision *decision, const struct attempt *attempt,
                           struct error *err) {
    bool is_staging = true;
    if (attempt->has_marker && !read_is_staging(decision, attempt, &is_staging, err))
        return false;
    if (!is_staging)
        return error_explain(err, ERR_UNAVAILABLE,
                             "The upload stalled and was given up. Try again.");
    struct slice key = key_of(decision->arena, FAMILY_MARKER, attempt->scope);
    struct marker refreshed = {MARKER_STAGING, attempt->stage->anchorage.anchor_ts};
    if (!attempt->publish)
        txn_set(decision->txn, key, marker_encode(decision->arena, &refreshed));
    else if (attempt->has_marker)
        txn_delete(decision->txn, key);
    return true;
}

/* A node that was drained meanwhile may hold a copy that nobody has taken over. */
static bool confirm_holders(struct decision *decision, const struct anchorage *anchorage,
                            struct error *err) {
    struct row roster;
    if (anchorage->holder_count == 0)
        return true;
    if (!decision_read(decision, ROSTER_KEY, &roster, err))
        return false;
    return roster.stamp == anchorage->roster_stamp ||
           error_set(err, ERR_STALE_ANCHOR, "the roster has changed since the anchor");
}

static bool decide_batch(struct decision *decision, void *context, struct error *err) {
    const struct attempt *attempt = context;
    const struct stage *stage = attempt->stage;
    const struct bucket *target = &attempt->target.bucket;
    struct bucket bucket;
    if (!bucket_require(decision, target->name, target->record.generation, &bucket, err) ||
        (attempt->target.part && !confirm_upload(decision, attempt, err)) ||
        !confirm_holders(decision, &stage->anchorage, err) ||
        !declare_marker(decision, attempt, err))
        return false;
    struct attempt_result result = {attempt->objects, &attempt->target, &bucket,
                                    attempt->id,      stage->filled,    BODY_INLINE};
    if (!attempt->is_inline) {
        stage_declare(stage, decision, attempt->scope, attempt->committed_bytes);
        result.size = attempt->committed_bytes + stage_size(stage);
        result.body = BODY_CHUNKS;
    } else if (stage->filled) {
        txn_set(decision->txn, key_of(decision->arena, FAMILY_INLINE, attempt->scope),
                stage_inline(stage, decision->arena));
    }
    return !attempt->publish || attempt->publish(decision, &result, attempt->publish_context, err);
}

static bool commit_batch(struct attempt *attempt, struct stage *stage, struct error *err) {
    const struct objects *objects = attempt->objects;
    attempt->stage = stage;
    for (int tries = 0; tries < ANCHOR_TRIES; tries++) {
        if (!stage->is_anchored && !stage_anchor(stage, objects->copies, err))
            return false;
        bool committed = cluster_transact(objects->cluster, decide_batch, attempt, err);
        spread_finish(objects->copies, &stage->anchorage);
        if (committed)
            return true;
        /* The chunks may be gone, or on the wrong nodes. The bytes are still here. */
        if (err->code != ERR_STALE_ANCHOR)
            break;
        stage->is_anchored = false;
    }
    return false;
}

static bool commit_staged(void *context, struct stage *stage, struct error *err) {
    struct attempt *attempt = context;
    attempt->may_have_marker = true;
    if (!commit_batch(attempt, stage, err))
        return false;
    attempt->has_marker = true;
    attempt->committed_bytes += stage_size(stage);
    return true;
}

/* NULL on failure. A copy opens its one stage here, and an upload has its last one open. */
static struct stage *open_stage(struct attempt *attempt, struct error *err) {
    struct stage *stage = intake_last_stage(&attempt->intake);
    return stage_is_open(stage) || stage_open(stage, &attempt->plan, err) ? stage : NULL;
}

static bool commit_and_restart(struct attempt *attempt, struct stage *stage, struct error *err) {
    if (!commit_staged(attempt, stage, err))
        return false;
    stage_restart(stage);
    return true;
}

bool attempt_write(struct attempt *attempt, struct slice bytes, struct error *err) {
    struct stage *stage = open_stage(attempt, err);
    if (!stage)
        return false;
    while ((bytes = stage_write(stage, bytes)).len)
        if (!stage_cut_full(stage, err) || !commit_and_restart(attempt, stage, err))
            return false;
    return true;
}

bool attempt_receive(struct attempt *attempt, struct slice bytes, struct error *err) {
    return intake_receive(&attempt->intake, bytes, err);
}

bool attempt_end_receiving(struct attempt *attempt, struct checksum *md5, struct error *err) {
    return intake_end(&attempt->intake, md5, err);
}

bool attempt_reference(struct attempt *attempt, const struct chunkref *ref, struct error *err) {
    struct stage *stage = open_stage(attempt, err);
    return stage && (stage_reference(stage, ref) || commit_and_restart(attempt, stage, err));
}

bool attempt_finish(struct attempt *attempt, publish_attempt_fn *publish, void *context,
                    struct error *err) {
    struct stage *stage = open_stage(attempt, err);
    if (!stage)
        return false;
    attempt->publish = publish;
    attempt->publish_context = context;
    attempt->is_inline = !attempt->target.part && !attempt->has_marker && !stage->chunks->len &&
                         stage->filled <= INLINE_BYTES_MAX;
    if (!attempt->is_inline)
        stage_cut(stage, true);
    if (!commit_batch(attempt, stage, err))
        return false;
    attempt->may_have_marker = false;
    return true;
}

/* If the last batch did commit after all, the marker is gone and this does nothing. If it is
 * still on its way, one of the two fails its check of the marker. */
static bool decide_abandon(struct decision *decision, void *context, struct error *err) {
    const struct attempt *attempt = context;
    bool is_staging;
    if (!read_is_staging(decision, attempt, &is_staging, err))
        return false;
    if (is_staging)
        release_later(decision, attempt->scope, MARKER_RELEASING);
    return true;
}

void attempt_close(struct attempt *attempt) {
    if (!attempt)
        return;
    intake_close(&attempt->intake);
    struct error err;
    if (attempt->may_have_marker &&
        !cluster_transact(attempt->objects->cluster, decide_abandon, attempt, &err))
        log_warning("a failed upload is left for the orphan grace: %s", err.cause);
    pin_release(&attempt->pin);
    arena_release(&attempt->arena);
    g_free(attempt);
}
