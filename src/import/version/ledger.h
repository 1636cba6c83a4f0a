/* ledger.h compares a version that the source lists with what Talus has, and has had.
 *
 * Invariants: A version that the ledger names is never brought again. Only a null version is ever
 * replaced, and only while it is exactly as this source's import wrote it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/remote/ledger_record.h"
#include "src/import/job/run.h"
#include "src/import/source/listing.h"
#include "src/object/version/head.h"

enum ledger_verdict {
    VERSION_IMPORTED, /* Talus may have deleted it since. */
    VERSION_FOUND,    /* Talus has it, but not from an import. */
    VERSION_MISSING,
    VERSION_OUTDATED, /* Only the source has changed its null version. */
};

struct ledger_row {
    struct slice key;
    uint64_t versionstamp; /* VERSIONSTAMP_ABSENT if there is no such row. */
    struct ledger_record record;
};

struct standing {
    enum ledger_verdict verdict;
    struct ledger_row row;
    struct head same; /* The version of that id in Talus. It is not read for VERSION_IMPORTED. */
};

/* Makes the id under which Talus knows a source's version. Returns false if that is another. */
bool ledger_version_id(struct slice source_id, struct version_id *out);
/* Reads an ETag into md5 and md5_parts. Returns false if Talus cannot store one of that shape. */
bool ledger_parse_etag(struct slice etag, struct fingerprint *out);
uint64_t ledger_hash_labels(struct slice tags, const struct lock *lock);
/* Returns the row for the entry, as far as the listing tells it. */
struct ledger_record ledger_record_of(const struct import_run *run,
                                      const struct source_entry *entry, bool is_encrypted);

MUST_USE bool ledger_read(struct snapshot *snapshot, struct slice row_key, struct arena *arena,
                          struct ledger_row *out, struct error *err);
/* Stores the row, under a check that it has not changed since it was read. */
void ledger_write(struct decision *decision, const struct ledger_row *row);
/* Whether the version in Talus is the one that the row was written with. */
bool ledger_wrote(const struct ledger_row *row, const struct head *version);
/* Whether, beyond that, it came from this source, and nobody has changed it in Talus. */
bool ledger_owns(const struct import_run *run, const struct ledger_row *row,
                 const struct head *version);

/* Fails with ERR_PRECONDITION if the source's null version would overwrite something of Talus's. */
MUST_USE bool ledger_judge(const struct import_run *run, struct snapshot *snapshot,
                           const struct bucket *bucket, const struct source_entry *entry,
                           struct arena *arena, struct standing *out, struct error *err);
/* Writes the row for VERSION_FOUND, so that the version does not come if Talus deletes it. */
MUST_USE bool ledger_note_found(const struct import_run *run, const struct import_bucket *bucket,
                                const struct source_entry *entry, struct error *err);
