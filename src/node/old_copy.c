#include "src/node/old_copy.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/stat.h>

#include "keys/schema/value.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/node/admission.h"

enum {
    ROUND_REST_MS = 200
};

/* The fields of the file `starts`. */
enum {
    NODE_ID,
    BORN_NS,
    STARTS,
};

/* A copy of a file never keeps the birth time. Returns 0 on a file system that records none. */
static uint64_t birth_time_ns(const char *path) {
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
        return 0;
    return (uint64_t)status.stx_btime.tv_sec * 1000 * 1000 * 1000 + status.stx_btime.tv_nsec;
}

/* Returns all zeros unless the file exists and is this node's. */
static struct counters read_starts(const char *path, uint64_t node_id) {
    AUTO_ARENA arena = {0};
    struct slice content;
    struct counters stored;
    struct error ignored;
    bool is_own = file_load(path, &arena, &content, &ignored) &&
                  counters_decode(content, &stored, &ignored) && stored.fields[NODE_ID] == node_id;
    return is_own ? stored : (struct counters){0};
}

/* Creates file_replace's temporary file in advance, to learn the birth time that the new file will
 * have. */
static bool write_starts(const char *path, uint64_t node_id, uint64_t starts, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    if (!file_remove(draft, err))
        return false;
    AUTO_FD fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "create %s", draft);
    struct counters counters = {
        {[NODE_ID] = node_id, [BORN_NS] = birth_time_ns(draft), [STARTS] = starts}};
    return file_replace(path, counters_encode(&arena, &counters), err);
}

struct inquiry {
    struct peers *peers;
    const char *address;
    uint64_t member_id; /* 0 for a host of --join. */
    GThread *thread;
    uint64_t answerer_id; /* 0 until there is an answer. */
    struct progress_mark mark;
};

static void *inquire(void *data) {
    struct inquiry *inquiry = data;
    struct error ignored;
    if (!member_progress_ask(inquiry->peers, inquiry->address, &inquiry->answerer_id,
                             &inquiry->mark, &ignored))
        inquiry->answerer_id = 0;
    OPENSSL_thread_stop();
    return NULL;
}

static struct inquiry *inquiry_at(const GArray *inquiries, size_t position) {
    return &g_array_index(inquiries, struct inquiry, position);
}

/* Lists the members first, and then the hosts of --join. The hosts' addresses help if the members
 * have moved, or if the roster is old. */
static GArray *list_inquiries(struct peers *peers, const struct roster *roster,
                              const struct peer_settings *settings) {
    GArray *inquiries = g_array_new(FALSE, FALSE, sizeof(struct inquiry));
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        struct inquiry inquiry = {peers, member->address, .member_id = member->id};
        if (member->id != peers_own_hello(peers)->node_id)
            g_array_append_val(inquiries, inquiry);
    }
    for (size_t i = 0; i < settings->host_count; i++) {
        struct inquiry inquiry = {peers, .address = settings->hosts[i]};
        g_array_append_val(inquiries, inquiry);
    }
    return inquiries;
}

/* Asks in parallel, since a call to a node that is cut off takes seconds to fail. */
static void ask_unanswered(const GArray *inquiries) {
    for (size_t i = 0; i < inquiries->len; i++) {
        struct inquiry *inquiry = inquiry_at(inquiries, i);
        if (!inquiry->answerer_id)
            inquiry->thread = thread_start("inquire", inquire, inquiry);
    }
    for (size_t i = 0; i < inquiries->len; i++)
        g_clear_pointer(&inquiry_at(inquiries, i)->thread, g_thread_join);
}

bool old_copy_error(uint64_t other_id, struct error *err) {
    return error_set(err, ERR_CORRUPT,
                     "the data folder is an old copy: node " ID_FORMAT " has seen this member "
                     "later. Put the right one back, or empty it and start with --join",
                     other_id);
}

/* Fails if a node has seen this member further on. Also raises own->starts to what the other nodes
 * have seen, in case the file `starts` was lost. */
static bool check_answers(const GArray *inquiries, bool knows_starts, struct progress_mark *own,
                          struct error *err) {
    for (size_t i = 0; i < inquiries->len; i++) {
        const struct inquiry *inquiry = inquiry_at(inquiries, i);
        if (inquiry->mark.log_index > own->log_index ||
            (knows_starts && inquiry->mark.starts > own->starts))
            return old_copy_error(inquiry->answerer_id, err);
        own->starts = MAX(own->starts, inquiry->mark.starts);
    }
    return true;
}

static bool is_settled(const GArray *inquiries, const struct inquiry *inquiry) {
    if (inquiry->answerer_id)
        return true;
    /* A host of --join is waited for only if this node knows no other member. */
    if (!inquiry->member_id)
        return inquiry_at(inquiries, 0)->member_id != 0;
    for (size_t i = 0; i < inquiries->len; i++)
        if (inquiry_at(inquiries, i)->answerer_id == inquiry->member_id)
            return true;
    return false;
}

static bool require_all_answers(const GArray *inquiries, const char *path, struct error *err) {
    for (size_t i = 0; i < inquiries->len; i++)
        if (!is_settled(inquiries, inquiry_at(inquiries, i)))
            return error_set(err, ERR_NOT_READY,
                             "the data folder is a copy, and the node at %s must say that it is no "
                             "old one. If it is the latest, remove %s and start again",
                             inquiry_at(inquiries, i)->address, path);
    return true;
}

bool old_copy_check(const struct data_folder *folder, const struct peer_settings *settings,
                    struct cluster *cluster, struct error *err) {
    struct peers *peers = cluster_peers(cluster);
    g_autofree char *path = g_build_filename(folder->path, "starts", NULL);
    struct counters stored = read_starts(path, folder->node_id);
    bool is_copy = stored.fields[BORN_NS] && stored.fields[BORN_NS] != birth_time_ns(path);
    struct progress_mark own = {stored.fields[STARTS], consensus_reach(cluster_consensus(cluster))};

    AUTO_ROSTER roster = cluster_roster(cluster);
    g_autoptr(GArray) inquiries = list_inquiries(peers, roster, settings);
    for (struct wait_log log = {0};; clock_sleep(ROUND_REST_MS)) {
        ask_unanswered(inquiries);
        if (!check_answers(inquiries, stored.fields[STARTS] > 0, &own, err))
            return false;
        if (!is_copy || require_all_answers(inquiries, path, err))
            break;
        wait_log_note(&log, err);
    }
    /* A full disk must not keep a node from starting. Its peers then do not learn of this start. */
    if (write_starts(path, folder->node_id, own.starts + 1, err))
        peers_set_gauge(peers, GAUGE_STARTS, own.starts + 1);
    else
        log_error("%s", err->cause);
    return true;
}
