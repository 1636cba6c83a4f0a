/* settings.h reads a bucket's settings from the source, in the form in which Talus stores them.
 *
 * Invariants: What is left out of a setting is named. A policy never grants more than at the
 * source, and lifecycle rules never delete more.
 *
 * Threads: One thread at a time may use a link. */
#pragma once

#include "keys/records/bucket_record.h"
#include "keys/records/remote/ledger_record.h"
#include "src/import/source/source.h"

enum {
    SETTING_LOSSES_MAX = 20,
    LACKING_KINDS = 5,
};

/* All of it is in the arena. */
struct source_setting {
    struct bucket_record record; /* Has the fields of a short setting. */
    struct slice document;       /* A long setting, or empty for none. */
    const char *losses[SETTING_LOSSES_MAX];
    size_t loss_count;
    bool is_unknown; /* The source does not tell, as with a quota on any server but MinIO. */
    bool is_hidden;  /* It is unknown because the keys may not read it. */
};

const char *source_setting_name(enum setting_kind kind);
/* A setting that the source does not support reads as unset. */
MUST_USE bool source_read_setting(struct remote_link *link, struct slice bucket,
                                  enum setting_kind kind, struct arena *arena,
                                  struct source_setting *out, struct error *err);
/* Looks for one kind of setting that no import brings. *loss is NULL if the source shows none. */
MUST_USE bool source_find_lacking(struct remote_link *link, struct slice bucket, size_t kind,
                                  const char **loss, struct error *err);
/* Whether the import is whole even without what that kind finds. */
bool source_lacking_is_harmless(size_t kind);

/* The rest is for the files of this folder. */
void source_setting_lose(struct source_setting *setting, const char *reason);

typedef bool setting_parse_fn(struct slice text, struct slice bucket, struct arena *arena,
                              struct source_setting *out, struct error *err);
setting_parse_fn source_parse_policy;
setting_parse_fn source_parse_lifecycle;
