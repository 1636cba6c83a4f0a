/* ledger_record.h defines the ledger: what imports have brought into a bucket. It has one row for
 * the bucket, and one for each version, which stays when that version is deleted in Talus.
 *
 * Invariants: The rows of versions sort as S3 lists them, by key and then the newest first. Only a
 * key's null version always comes first, since its time changes. Decoded slices borrow from the
 * value. The numbers of the enums are stored on disk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"

enum ledger_flag {
    LEDGER_KEYED = 1, /* The version is encrypted, so its stamp depends on the master key. */
    LEDGER_FOUND = 2, /* Talus had the version already, so it is not the import's to change. */
    LEDGER_GONE = 4,  /* The source has deleted it. */
    /* The rest is for the report. */
    LEDGER_BELOW_OWN = 1 << 3,
    LEDGER_LOST_ID = 1 << 4,
    LEDGER_LOST_ETAG = 1 << 5,
    LEDGER_LOST_CHECKSUM = 1 << 6,
    LEDGER_LOST_PARTS = 1 << 7,
    LEDGER_LOST_ORDER = 1 << 8,
    LEDGER_LOST_METADATA = 1 << 9,
    LEDGER_LOST_CLASS = 1 << 10,
    LEDGER_READ_TWICE = 1 << 11,
};

struct ledger_record {
    uint64_t origin;   /* A hash of the source's URL. */
    uint64_t flags;    /* From enum ledger_flag. */
    uint64_t sequence; /* Of the version in Talus. */
    uint64_t labels;   /* A hash of the tags and the lock, as the source last had them. */
    /* These three tell one null version from the next, and are zero for any other version. */
    uint64_t stamp; /* A hash of what the source lists of it. */
    uint64_t modified_ms;
    struct upload_id upload;
    struct slice source_id; /* Empty unless Talus knows the version by another id. */
};

/* `id` is the version's id in Talus. */
struct slice ledger_key(struct arena *arena, struct slice bucket_scope, struct slice key,
                        uint64_t modified_ms, struct slice id);
/* Returns a key above the rows of this key's versions of that time or later, and below the rest. */
struct slice ledger_key_after(struct arena *arena, struct slice bucket_scope, struct slice key,
                              uint64_t modified_ms);
MUST_USE bool ledger_key_parse(struct arena *arena, struct slice row_key, struct slice *key,
                               struct slice *id, struct error *err);
struct slice ledger_record_encode(struct arena *arena, const struct ledger_record *record);
MUST_USE bool ledger_record_decode(struct slice value, struct ledger_record *out,
                                   struct error *err);

/* They are applied in this order. */
enum setting_kind {
    SETTING_VERSIONING = 0,
    SETTING_LOCK = 1,
    SETTING_ENCRYPTION = 2,
    SETTING_PUBLIC_BLOCK = 3,
    SETTING_POLICY = 4,
    SETTING_CORS = 5,
    SETTING_TAGS = 6,
    SETTING_LIFECYCLE = 7,
    SETTING_QUOTA = 8,
    SETTING_WEBSITE = 9,
    SETTING_KINDS
};

/* The row at the bucket's own scope. Only a bucket that an import has created has one. */
struct ledger_bucket {
    uint64_t origin;
    uint64_t settings[SETTING_KINDS]; /* A hash of each as it was last brought, or 0 for none. */
};

struct slice ledger_bucket_encode(struct arena *arena, const struct ledger_bucket *record);
MUST_USE bool ledger_bucket_decode(struct slice value, struct ledger_bucket *out,
                                   struct error *err);

/* Decodes any row of FAMILY_IMPORTED, to see that it can be read. */
MUST_USE bool ledger_row_check(struct slice key, struct slice value, struct error *err);
