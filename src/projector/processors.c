#include "src/projector/processors.h"

#include "src/object/bucket.h"
#include "src/projector/events.h"
#include "src/projector/folders.h"
#include "src/projector/replication_queue.h"

static bool update_usage(struct projection *projection, const struct change_notice *notice,
                         struct error *err) {
    struct slice key = key_of(projection->arena, FAMILY_USAGE, notice->bucket->scope);
    if (!notice->key.len)
        return projection_delete(projection, key, err);
    bool is_unchanged = memcmp(&notice->usage, &(struct counters){0}, sizeof notice->usage) == 0;
    return is_unchanged || projection_sum(projection, key, &notice->usage, err);
}

static bool log_change(struct projection *projection, const struct change_notice *notice,
                       struct error *err) {
    bool is_replicated =
        notice->version && notice->bucket->record.documents & 1U << DOCUMENT_REPLICATION;
    if (notice->key.len && !is_replicated && listed_equal(&notice->before, &notice->after))
        return true;
    struct change_record change = {notice->bucket->scope, notice->key, notice->before,
                                   .after = notice->after};
    if (is_replicated) {
        change.fate = notice->is_removal ? VERSION_REMOVED : VERSION_WRITTEN;
        change.place = version_id_place(&notice->version->version);
    }
    return projection_append(projection, family_prefix(FAMILY_CHANGE),
                             change_record_encode(projection->arena, &change), err);
}

/* clang-format off */
const struct processor processors[PROCESSORS] = {
    [PROJECTOR_USAGE]   = {"usage",   PROCESSOR_SYNC,  FAMILY_BIT(FAMILY_USAGE),   .on_change = update_usage},
    [PROJECTOR_CHANGES] = {"changes", PROCESSOR_SYNC,  FAMILY_BIT(FAMILY_CHANGE),  .on_change = log_change},
    [PROJECTOR_EVENTS]  = {"events",  PROCESSOR_SYNC,  FAMILY_BIT(FAMILY_MESSAGE), .on_change = events_on_change},
    [PROJECTOR_FOLDERS] = {"folders", PROCESSOR_ASYNC, FAMILY_BIT(FAMILY_FOLDER),  .take_change = folders_take_change},
    [PROJECTOR_REPLICATION] = {"replication", PROCESSOR_ASYNC, .queue = FAMILY_BIT(FAMILY_REPLICATION), .take_change = replication_queue_take_change},
    [QUERY_FOLDERS]     = {"du",      PROCESSOR_QUERY, .views = 0},
};
/* clang-format on */

bool processors_on_change(struct decision *decision, const struct change_notice *notice,
                          struct error *err) {
    if (!projection_check_command(decision->txn, err))
        return false;
    for (const struct processor *processor = processors; processor < processors + PROCESSORS;
         processor++) {
        struct projection projection = {processor, decision->snapshot, decision->arena,
                                        .intents = decision->txn};
        if (processor->kind == PROCESSOR_SYNC && !processor->on_change(&projection, notice, err))
            return error_wrap(err, "project %s", processor->name);
    }
    return true;
}
