#include "src/projector/projection.h"

G_STATIC_ASSERT(FAMILIES < 64);

#define ALL_FAMILIES (FAMILY_BIT(FAMILIES) - 1)
#define SETTINGS \
    (FAMILY_BIT(FAMILY_BUCKET) | FAMILY_BIT(FAMILY_DOCUMENT) | FAMILY_BIT(FAMILY_CHANNEL))
#define SYNC_VIEWS \
    (FAMILY_BIT(FAMILY_USAGE) | FAMILY_BIT(FAMILY_CHANGE) | FAMILY_BIT(FAMILY_MESSAGE))
#define ASYNC_VIEWS FAMILY_BIT(FAMILY_FOLDER)
#define RECORDS (ALL_FAMILIES & ~(SYNC_VIEWS | ASYNC_VIEWS | FAMILY_BIT(FAMILY_OFFSET)))

/* A synchronous projector reads no range, since a transaction can check only single rows. An
 * asynchronous one sees nothing but views, since any other row may have been rewritten after the
 * change that it is given. */
/* clang-format off */
const struct rights kind_rights[PROCESSOR_KINDS] = {
    /*                     gets          reads         writes */
    [PROCESSOR_COMMAND] = {ALL_FAMILIES, ALL_FAMILIES, RECORDS},
    [PROCESSOR_QUERY]   = {ASYNC_VIEWS,  ASYNC_VIEWS,  0},
    [PROCESSOR_SYNC]    = {SETTINGS,     0,            SYNC_VIEWS},
    [PROCESSOR_ASYNC]   = {ASYNC_VIEWS,  ASYNC_VIEWS,  ASYNC_VIEWS},
};
/* clang-format on */

/* Quicker than family_of, since the sets are small. */
static bool is_in(family_set families, struct slice key) {
    for (; families; families &= families - 1)
        if (slice_starts_with(key, family_prefix(__builtin_ctzll(families))))
            return true;
    return false;
}

static bool refuse(const char *name, const char *verb, struct slice key, struct error *err) {
    enum family family = family_of(key);
    return error_set(err, ERR_INTERNAL, "the processor '%s' may not %s %s", name, verb,
                     family == FAMILIES ? "that key" : family_prefix(family).ptr);
}

static const struct rights *rights_of(const struct projection *projection) {
    return &kind_rights[projection->processor->kind];
}

bool projection_get(struct projection *projection, struct slice key, struct slice *value,
                    struct error *err) {
    if (!is_in(rights_of(projection)->gets | projection->processor->queue, key))
        return refuse(projection->processor->name, "get", key, err);
    if (projection->merged_writes && merged_writes_get(projection->merged_writes, key, value))
        return true;
    struct row row;
    if (!row_get(projection->snapshot, key, projection->arena, &row, err))
        return false;
    if (projection->processor->kind == PROCESSOR_SYNC)
        txn_check(projection->intents, key, row.versionstamp);
    *value = row.value;
    return true;
}

bool projection_read(struct projection *projection, struct key_range range, struct scan **out,
                     struct error *err) {
    if (!is_in(rights_of(projection)->reads, range.begin) ||
        family_of(range.end) != family_of(range.begin))
        return refuse(projection->processor->name, "read", range.begin, err);
    projection->needs_flush =
        projection->merged_writes && merged_writes_touches(projection->merged_writes, range);
    if (projection->needs_flush)
        return error_set(err, ERR_INTERNAL, "the merged writes must be flushed first");
    *out = scan_open(projection->snapshot, range.begin, range.end);
    return true;
}

static bool may_write(const struct projection *projection, struct slice key, struct error *err) {
    const struct processor *processor = projection->processor;
    return is_in((rights_of(projection)->writes & processor->views) | processor->queue, key) ||
           refuse(projection->processor->name, "write", key, err);
}

static bool may_write_blindly(const struct projection *projection, struct slice key,
                              struct error *err) {
    return may_write(projection, key, err) &&
           (!projection->merged_writes ||
            refuse(projection->processor->name, "sum or append to", key, err));
}

bool projection_set(struct projection *projection, struct slice key, struct slice value,
                    struct error *err) {
    if (!may_write(projection, key, err))
        return false;
    txn_set(projection->intents, key, value);
    return true;
}

bool projection_delete(struct projection *projection, struct slice key, struct error *err) {
    if (!may_write(projection, key, err))
        return false;
    txn_delete(projection->intents, key);
    return true;
}

bool projection_sum(struct projection *projection, struct slice key, const struct counters *operand,
                    struct error *err) {
    if (!may_write_blindly(projection, key, err))
        return false;
    txn_sum(projection->intents, key, counters_encode(projection->arena, operand));
    return true;
}

bool projection_append(struct projection *projection, struct slice feed_key, struct slice value,
                       struct error *err) {
    if (!may_write_blindly(projection, feed_key, err))
        return false;
    txn_append(projection->intents, feed_key, value);
    return true;
}

bool projection_check_command(const struct txn *txn, struct error *err) {
    family_set barred = ALL_FAMILIES & ~kind_rights[PROCESSOR_COMMAND].writes;
    struct cursor cursor = {.rest = txn_bytes(txn)};
    for (struct op op; txn_next_op(&cursor, &op);)
        if (op.kind != OP_CHECK && is_in(barred, op.key))
            return refuse("command", "write", op.key, err);
    return true;
}
