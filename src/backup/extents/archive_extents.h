/* archive_extents.h keeps the extents of an archive while a backup runs. The archive stores no
 * rows, so this makes them anew in a scratch folder as it checks the files, and repack's jobs work
 * on those.
 *
 * Invariants: A count names a stack only if that stack has been read from the disk in this run and
 * found intact. A chunk leaves the packs only for such a stack. A file that was whole is unlinked
 * only when a rewrite has retired its row, and a damaged one only by archive_extents_settle. So a
 * crash at any point leaves at worst some chunks twice.
 *
 * Threads: The struct belongs to one thread. */
#pragma once

#include "src/backup/extents/offline_repack.h"

#define ARCHIVE_EXTENTS_FOLDER "extents"

struct archive_extents {
    struct offline_repack repack;
    struct store *notes; /* In the scratch folder. Its keys begin with an enum chunk_note. */
    char *archive_path;
    uint64_t found_bytes;    /* Of the files, before anything was changed. */
    GArray *damaged;         /* The struct extent_label of each damaged file. */
    uint64_t damaged_chunks; /* Or lost with their file. It is at least 1 for a damaged file. */
    /* Chunks are damaged, or the last backup did not end well, so that this cannot be told. */
    bool may_lack_chunks;
    bool pins_everything;    /* What some backup needs in the packs could not be read. */
    uint64_t known_suspects; /* When the files had all been checked. */
};

/* Removes what a backup that was cut short has left of its scratch folder. */
MUST_USE bool archive_extents_remove_scratch(const char *archive_path, struct error *err);
/* Reads and checks every file, and saves what is intact in the damaged ones. Call
 * archive_extents_close afterwards, even if this fails. */
MUST_USE bool archive_extents_open(const char *archive_path, struct chunk_store *chunk_store,
                                   struct archive_extents **out, struct error *err);
/* Accepts NULL. */
void archive_extents_close(struct archive_extents *extents);

enum chunk_note {
    NOTE_PINNED = 'p', /* The chunk must stay in its pack. */
    NOTE_NEEDED = 'n', /* archive_extents_sweep must keep the chunk. */
    NOTE_RUN = 'r',    /* A run that waits to be stacked. */
};

void archive_extents_note(struct archive_extents *extents, enum chunk_note note,
                          const struct sha256 *shas, size_t count);
/* A note that cannot be read counts as present. */
bool archive_extents_has_note(struct archive_extents *extents, enum chunk_note note,
                              const struct sha256 *sha);

/* Returns whether a stack that was found whole in this run has since been found damaged. */
bool archive_extents_has_new_damage(const struct archive_extents *extents);
/* Saves from the damaged files what can be decoded with the chunks that have arrived since.
 * What the disk has no room for is left in them, and counts as lacking. */
MUST_USE bool archive_extents_mend(struct archive_extents *extents, struct error *err);
/* Unlinks from the packs those of these chunks that lie in stacks, and are not pinned. */
MUST_USE bool archive_extents_drop_copies(struct archive_extents *extents,
                                          const struct sha256 *shas, size_t count,
                                          struct error *err);
/* The same for every chunk in the packs. */
MUST_USE bool archive_extents_drop_all_copies(struct archive_extents *extents, struct error *err);
/* Returns the space of what lies in the folder twice: it cleans the packs, and rewrites the extents
 * that are wasteful or small. It leaves undone what the disk has no room for. */
MUST_USE bool archive_extents_tidy(struct archive_extents *extents, struct error *err);
/* Removes from the extents every chunk that is not noted as needed. */
MUST_USE bool archive_extents_sweep(struct archive_extents *extents, struct error *err);

/* Unlinks the damaged files, and records how many chunks the next backup must find. If
 * may_lack_chunks is set, call this only if every backup in the archive is known to be whole. */
MUST_USE bool archive_extents_settle(struct archive_extents *extents, struct error *err);
