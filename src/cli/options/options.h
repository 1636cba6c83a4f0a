/* options.h reads the options of every command from the command line, the environment and a config
 * file, and parses their values.
 *
 * Invariants: A flag overrides the environment, which overrides the file. An unknown flag or key is
 * refused. A node's secrets have no flag, since any user can read a command line.
 *
 * Threads: A struct options belongs to one thread. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

enum command {
    FOR_SERVE = 1,
    FOR_ADMIN = 2,
    FOR_RECOVER = 4,
    FOR_FSCK = 8,
    FOR_EXPORT = 16,
    FOR_RESTORE = 32,
    FOR_HEALTH = 64,
};

enum option_id {
    OPTION_CONFIG,
    OPTION_DATA,
    OPTION_DRIVE,
    OPTION_LISTEN,
    OPTION_ADMIN_LISTEN,
    OPTION_CHANNEL_LISTEN,
    OPTION_KV_LISTEN,
    OPTION_WEBSITE_LISTEN,
    OPTION_ADMIN_URL,
    OPTION_ADMIN_TLS,
    OPTION_OIDC_PROVIDER,
    OPTION_OIDC_CLIENT_ID,
    OPTION_OIDC_SCOPES,
    OPTION_CA_FILE,
    OPTION_DOMAIN,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_BEHIND_TLS_PROXY,
    OPTION_TRUSTED_PROXIES,
    OPTION_NO_SIGV2,
    OPTION_BUCKETS,
    OPTION_LIFECYCLE_INTERVAL,
    OPTION_PEER_LISTEN,
    OPTION_PEER_ADVERTISE,
    OPTION_JOIN,
    OPTION_FOUNDER,
    OPTION_COPIES,
    OPTION_PARITY,
    OPTION_ZONE,
    OPTION_HEAL_AFTER,
    OPTION_CAPACITY,
    OPTION_REPAIR_RATE,
    OPTION_REPAIR_INTERVAL,
    OPTION_SCRUB_RATE,
    OPTION_SCRUB_INTERVAL,
    OPTION_LOG_RETENTION,
    OPTION_GC_GRACE,
    OPTION_GC_INTERVAL,
    OPTION_GC_PACE,
    OPTION_REPACK_AFTER,
    OPTION_ORPHAN_GRACE,
    OPTION_ORPHAN_INTERVAL,
    OPTION_UPLOAD_MEMORY,
    OPTION_DISK_RESERVE,
    OPTION_CLIENT_TIMEOUT,
    OPTION_LOG_FORMAT,
    OPTION_LOG_REQUESTS,
    OPTION_HOLD_FORMAT,
    OPTION_READ_ONLY,
    OPTION_SHOW_SETUP,
    OPTION_JSON,
    OPTION_FORCE,
    OPTION_EMAIL,
    OPTION_ACCESS_KEY,
    OPTION_SECRET_KEY,
    OPTION_KEEP_OLD,
    OPTION_POLICY,
    OPTION_EXPIRES,
    OPTION_DESCRIPTION,
    OPTION_USER,
    OPTION_GROUP,
    OPTION_MINIO_ROOT,
    OPTION_SIZE,
    OPTION_CAN_CREATE_BUCKETS,
    OPTION_NO_CREATE_BUCKETS,
    OPTION_OWNER,
    OPTION_TOKEN,
    OPTION_PUBLIC,
    OPTION_MAX_AGE,
    OPTION_MAX_SIZE,
    OPTION_MAX_READ,
    OPTION_FORMAT,
    OPTION_READ_FORMAT,
    OPTION_WRITE_FORMAT,
    OPTION_SEPARATOR,
    OPTION_ACKNOWLEDGEMENT,
    OPTION_ONLY_ONCE,
    OPTION_NO_DELETE,
    OPTION_SECRET,
    OPTION_URL,
    OPTION_REMOTE_REGION,
    OPTION_REMOTE_CA,
    OPTION_FOLLOW,
    OPTION_DELETE,
    OPTION_BUCKET,
    OPTION_KEY,
    OPTION_PREFIX,
    OPTION_MATCH,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_LIMIT,
    OPTION_CHANNEL,
    OPTION_RATE,
    OPTION_TO,
    OPTION_KEEP,
    OPTION_PRUNE_ORIGIN,
    OPTION_VERIFY,
    OPTION_REPAIR,
    OPTION_WITHOUT_LOG,
    OPTION_FROM,
    OPTION_LIST,
    OPTION_BACKUP,
    OPTION_ROOT_ACCESS_KEY,
    OPTION_ROOT_SECRET_KEY,
    OPTION_CLUSTER_SECRET,
    OPTION_OLD_CLUSTER_SECRET,
    OPTION_MASTER_KEY,
    OPTION_OLD_MASTER_KEY,
    OPTION_OIDC_CLIENT_SECRET,
    OPTIONS
};

/* Start with a zeroed struct. */
struct options {
    struct arena arena;
    const char *values[OPTIONS]; /* NULL where none is given. */
    /* Where each value came from, for messages: "--gc-grace", for example. */
    const char *origins[OPTIONS];
    char **words; /* The arguments that are not options. */
    bool json;
};

void options_release(struct options *options);
#define AUTO_OPTIONS AUTO(options_release) struct options

/* `argv` starts with the command's name. With --help, it prints `summary` and the options, and
 * exits. */
MUST_USE bool options_load(struct options *options, enum command command, char **argv,
                           const char *summary, struct error *err);
/* Sets only the options that have no value yet. */
MUST_USE bool options_load_file(struct options *options, const char *path, struct error *err);
/* An unknown TALUS_ variable gets only a warning, since container platforms add their own. */
void options_warn_of_unknown_variables(void);

bool option_is_flag(const struct options *options, enum option_id id);
/* Returns the value, or else the default, or else NULL. */
const char *option_text(const struct options *options, enum option_id id);
MUST_USE bool option_switch(const struct options *options, enum option_id id, bool *out,
                            struct error *err);
MUST_USE bool option_duration(const struct options *options, enum option_id id, uint64_t min_ms,
                              uint64_t *ms, struct error *err);
MUST_USE bool option_size(const struct options *options, enum option_id id, uint64_t min_bytes,
                          uint64_t *bytes, struct error *err);
MUST_USE bool option_number(const struct options *options, enum option_id id, uint64_t min,
                            uint64_t max, uint64_t *out, struct error *err);
/* Fails if the option is not given. Sets *out to an absolute path. */
MUST_USE bool option_folder(struct options *options, enum option_id id, const char **out,
                            struct error *err);
MUST_USE bool options_refuse_words(const struct options *options, struct error *err);
