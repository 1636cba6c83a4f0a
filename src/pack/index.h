/* index.h records which chunks this node holds, and where in the packs they lie. It is a LevelDB
 * database with two rows for each chunk: one keyed by SHA-256, for reads, and one keyed by pack and
 * offset, for the cleaner.
 *
 * Invariants: The packs serve as the index's write-ahead log. The index records how much of each
 * pack it has seen, and the rest is replayed at a start. Within the part that it has seen, bytes
 * that no row points to are dead. A row points only at bytes that are synced.
 *
 * Threads: Any thread may call these functions. An edit holds the writers' lock from its beginning
 * to its end. */
#pragma once

#include "src/pack/record.h"
#include "src/store/store.h"

struct index;
struct index_edit;

struct indexed_chunk {
    struct sha256 sha;
    struct pack_range pack_range; /* Its length is 0 if this node does not hold the chunk. */
    uint64_t written_at_ts;
    bool is_damaged; /* Its record was found missing, or to fail its checksum. */
};

struct index_totals {
    uint32_t checkpoint_pack; /* Where the next record goes. */
    uint32_t checkpoint_offset;
    uint64_t chunks;
    uint64_t stored_bytes;
    uint64_t newest_ts; /* No row ever had a higher written_at. */
    uint64_t packs_id;
};

/* Refuses an index that was built from other packs. */
MUST_USE bool index_open(const char *folder, uint64_t packs_id, struct index **out,
                         struct error *err);
/* Accepts NULL. */
void index_close(struct index *index);
struct store *index_store(struct index *index);
struct index_totals index_totals(struct index *index);

/* Says that the index had an intact row for every referenced chunk at that time. The first row that
 * is then marked as damaged removes the mark, and a rebuilt index has none. */
struct checked_mark {
    uint64_t wall_ms; /* 0 if there is no mark. */
    uint64_t roster_version;
};

struct checked_mark index_checked_mark(struct index *index);
/* Returns a number that rises whenever a row is marked as damaged. */
uint64_t index_damage_count(struct index *index);
/* Stores the mark, unless that number has risen since the check began. */
void index_set_checked_mark(struct index *index, struct checked_mark mark, uint64_t damage_count);

MUST_USE bool index_get(struct index *index, const struct sha256 *sha, struct indexed_chunk *out,
                        struct error *err);
/* Appends up to `limit` struct indexed_chunk to `out`, in order of SHA-256. `after` is NULL for the
 * first page. */
MUST_USE bool index_list(struct index *index, const struct sha256 *after, size_t limit, GArray *out,
                         struct error *err);

struct index_edit *index_edit_begin(struct index *index);
/* Returns the chunk's row with the edit's changes so far, for the caller to change in place.
 * Returns NULL on an error. */
struct indexed_chunk *index_edit_row(struct index_edit *edit, const struct sha256 *sha,
                                     struct error *err);
/* Applies a pack's record to the index. A restamp of a chunk that is not held does nothing. */
MUST_USE bool index_edit_record(struct index_edit *edit, const struct record *record,
                                struct error *err);
/* Records that the index has seen the pack up to `offset`. All calls in one edit must name the same
 * pack. */
void index_edit_checkpoint(struct index_edit *edit, uint32_t pack, uint32_t offset);
/* As index_edit_checkpoint, for a sealed pack: the place of the next record stays as it is. */
void index_edit_see(struct index_edit *edit, uint32_t pack, uint32_t offset);
/* Both end the edit. A commit is not synced. */
void index_edit_commit(struct index_edit *edit);
void index_edit_abort(struct index_edit *edit);

/* Sets *out to how much of the pack the index has seen, which is 0 for an unknown pack. */
MUST_USE bool index_seen_bytes(struct index *index, uint32_t pack, uint64_t *out,
                               struct error *err);
/* Appends the numbers of the packs that the index knows, as uint32_t. */
MUST_USE bool index_list_packs(struct index *index, GArray *out, struct error *err);
/* Sets *out to whether the pack has a live record that is not marked as damaged. */
MUST_USE bool index_pack_is_live(struct index *index, uint32_t pack, bool *out, struct error *err);
void index_forget_pack(struct index *index, uint32_t pack);

/* A pack is dirty while it may hold dead bytes that the cleaner has not seen. */
void index_mark_dirty(struct index *index, uint32_t pack);
void index_edit_mark_dirty(struct index_edit *edit, uint32_t pack);
/* Returns the numbers of the dirty packs, as uint32_t, and marks those packs as clean. */
GArray *index_take_dirty(struct index *index);

/* An iterator over the live records of one pack, in order of offset, as one snapshot shows them. */
struct pack_range_walk {
    struct arena arena;
    struct snapshot *snapshot;
    struct scan *scan;
    struct index_totals totals;
    bool damaged;
};

void pack_range_walk_open(struct pack_range_walk *walk, struct index *index, uint32_t pack,
                          uint32_t from_offset);
/* Like pack_range_walk_open, but continues through the later packs, up to `last_pack`. */
void pack_range_walk_open_through(struct pack_range_walk *walk, struct index *index, uint32_t pack,
                                  uint32_t from_offset, uint32_t last_pack);
bool pack_range_walk_next(struct pack_range_walk *walk, struct pack_range *pack_range,
                          struct sha256 *sha);
/* Call this after pack_range_walk_next has returned false. It fails if an error ended the walk
 * before the last record. */
MUST_USE bool pack_range_walk_status(struct pack_range_walk *walk, struct error *err);
void pack_range_walk_close(struct pack_range_walk *walk);
#define AUTO_PACK_RANGE_WALK AUTO(pack_range_walk_close) struct pack_range_walk
