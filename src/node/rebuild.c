#include "src/node/rebuild.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/node/copies/folder_drives.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/front_ends.h"
#include "src/node/rebuild_peers.h"
#include "src/store/quarantine.h"

enum {
    /* The node gives up after this many rebuilds in a row have met damage again. */
    ATTEMPTS_MAX = 3,
    ROUND_REST_MS = 200,
    RECHECK_MS = 10 * MINUTE_MS,
};

static struct {
    char **argv;
    const struct node_settings *settings;
    struct data_folder *folder;
    atomic_bool *stop;
    struct cluster *_Atomic cluster;
    atomic_bool is_alone;     /* The stores showed before the start that there are no peers. */
    atomic_bool lacks_copy;   /* The drives have turned out to have no copy that helps. */
    atomic_bool is_replacing; /* The node is not open yet, so new damage needs no restart. */
    atomic_bool must_not_run; /* The process was told to stop. */
    char sponsor[FINDING_TEXT_SIZE];
} rebuild;

static const char *const rebuilding_advice[STORE_KINDS] = {
    "The node rebuilds it from a peer, and serves again afterwards.",
    "The node rebuilds it from its packs, and serves again afterwards.",
    "The node joins again under a new id, keeps its chunks, and serves again afterwards.",
};

static const char copy_advice[] =
    "The node rebuilds it from a copy on its drives, and serves again afterwards.";

static const char *const lone_advice[STORE_KINDS] = {
    [STORE_METADATA] = "No other node has a copy. Stop this one and run 'talus fsck' to see what "
                       "is affected. Then 'talus restore' a backup, or rescue what can be read "
                       "with 'talus export' or 'talus serve --read-only'.",
    [STORE_LOG] = "No other node has a copy, and this one cannot start with it. Run 'talus admin "
                  "backup', if need be on 'talus serve --read-only', and 'talus restore' that "
                  "backup to a new folder.",
};

static bool may_have_peers(void) {
    struct cluster *cluster = rebuild.cluster;
    if (!cluster)
        return rebuild.settings->peers.listen && !rebuild.is_alone;
    AUTO_ROSTER roster = cluster_roster(cluster);
    return roster->count != 1;
}

static bool may_have_copy(void) {
    g_autofree char *list = g_build_filename(rebuild.folder->path, "drives", NULL);
    return !rebuild.lacks_copy && g_file_test(list, G_FILE_TEST_EXISTS);
}

static bool handle_finding(enum store_kind kind, struct finding *finding, bool is_stored) {
    bool can_rebuild = kind == STORE_INDEX || may_have_peers();
    const char *advice = can_rebuild ? rebuilding_advice[kind] : lone_advice[kind];
    if (!can_rebuild && may_have_copy()) {
        can_rebuild = true;
        advice = copy_advice;
    }
    /* If the finding is not on disk, a restart would forget it, and meet the damage again without
     * end. */
    if (can_rebuild && !is_stored)
        advice = "The node cannot write to its data folder. Make room or repair the disk, and "
                 "start it again.";
    g_strlcpy(finding->advice, advice, sizeof finding->advice);
    if (!can_rebuild || !is_stored || rebuild.is_replacing)
        return false;
    *rebuild.stop = true;
    return true;
}

bool rebuild_restart(void) {
    if (!corruption_is_rebuild_due() || rebuild.must_not_run)
        return true;
    log_info("starting again, to rebuild what is damaged");
    /* The folder's lock and the listeners must close at the exec, even if a library opened them
     * without O_CLOEXEC. */
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    /* /proc/self/exe is the running build, even if a package upgrade has replaced its file. */
    execv("/proc/self/exe", rebuild.argv);
    log_error("cannot start again: %s", g_strerror(errno));
    return false;
}

static void restart_after_fatal(void) {
    rebuild_restart();
}

void rebuild_forbid_restart(void) {
    rebuild.must_not_run = true;
}

void rebuild_set_cluster(struct cluster *cluster) {
    rebuild.cluster = cluster;
}

static void watch_for_damage(char **argv, const struct node_settings *settings,
                             struct data_folder *folder, atomic_bool *stop) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program_invocation_name);
    g_strv_builder_addv(words, (const char **)argv);
    rebuild.argv = g_strv_builder_end(words);
    /* After a restart the kernel would call the process "exe". */
    prctl(PR_SET_NAME, program_invocation_short_name);
    rebuild.settings = settings;
    rebuild.folder = folder;
    rebuild.stop = stop;
    log_set_fatal_cleanup(restart_after_fatal);
    corruption_watch(folder->path, folder->node_id, handle_finding);
}

static char *store_folder(enum store_kind kind) {
    return g_build_filename(rebuild.folder->path, store_kind_folders[kind], NULL);
}

static bool is_in_state(enum store_kind kind, enum finding_state state) {
    return corruption_finding(kind).state == state;
}

static bool set_state(enum store_kind kind, enum finding_state state, struct error *err) {
    struct finding finding = corruption_finding(kind);
    finding.state = state;
    g_strlcpy(finding.advice, rebuilding_advice[kind], sizeof finding.advice);
    return corruption_update(kind, &finding, err);
}

static bool set_aside(enum store_kind kind, struct error *err) {
    g_autofree char *path = store_folder(kind);
    return quarantine_move(path, NULL, err);
}

/* Gives up on the rebuild. The node opens the store as it is, and serves what it can. */
static bool leave_to_operator(enum store_kind kind) {
    rebuild.is_alone = true;
    rebuild.lacks_copy = true;
    corruption_advise(kind, "%s", lone_advice[kind]);
    return true;
}

/* Replaces both replicated stores, if the drives have a current copy. The node keeps its id, since
 * that copy has all its votes. */
static bool heal_from_drives(enum store_kind kind, bool *is_healed, struct error *err) {
    *is_healed = false;
    if (may_have_copy() && corruption_finding(kind).attempts <= ATTEMPTS_MAX &&
        !folder_drives_heal(rebuild.folder, &rebuild.settings->drives.given, is_healed, err))
        return false;
    rebuild.lacks_copy = !*is_healed;
    if (!*is_healed)
        return true;
    if (is_in_state(STORE_METADATA, FINDING_DAMAGED) &&
        !set_state(STORE_METADATA, FINDING_REBUILDING, err))
        return false;
    return kind != STORE_LOG || set_state(STORE_LOG, FINDING_REBUILDING, err);
}

static bool has_recovered(const struct log_outline *log) {
    struct error ignored;
    if (!state_rebuild_check_state(rebuild.folder->path, log, &ignored))
        return false;
    log_info("the metadata reads whole again");
    return true;
}

static bool await_state(struct peer_search *search, const struct log_outline *log,
                        struct error *err) {
    uint64_t recheck_at_ms = 0;
    while (!rebuild_download_state(search, log, err)) {
        if (is_in_state(STORE_LOG, FINDING_DAMAGED))
            return true;
        /* The metadata is checked again now and then, since a passing fault of shared storage may
         * have stopped all members, and then no peer can help. */
        if (clock_monotonic_ms() >= recheck_at_ms) {
            if (has_recovered(log))
                return set_state(STORE_METADATA, FINDING_REBUILDING, err);
            recheck_at_ms = clock_monotonic_ms() + RECHECK_MS;
        }
        corruption_advise(STORE_METADATA,
                          "The node keeps it, and waits for a member with a sound copy. If there "
                          "is none, 'talus restore' a backup, or rescue what can be read with "
                          "'talus export'. The last try: %s",
                          err->cause);
        clock_sleep(ROUND_REST_MS);
    }
    return set_state(STORE_METADATA, FINDING_REPLACING, err);
}

static bool resolve_damaged_metadata(struct peer_search *search, struct error *err) {
    struct log_outline log;
    /* If the log is damaged too, the rebuild of the log replaces both stores. */
    if (!state_rebuild_read_log(rebuild.folder->path, rebuild.folder->node_id, &log, err))
        return is_in_state(STORE_LOG, FINDING_DAMAGED);
    if (rebuild.settings->peers.listen && !log.is_alone)
        return await_state(search, &log, err);
    rebuild.is_alone = true;
    if (has_recovered(&log))
        return set_state(STORE_METADATA, FINDING_REBUILDING, err);
    bool is_healed;
    return heal_from_drives(STORE_METADATA, &is_healed, err) &&
           (is_healed || leave_to_operator(STORE_METADATA));
}

static bool install_metadata(struct error *err) {
    if (state_rebuild_install(rebuild.folder->path, err))
        return set_state(STORE_METADATA, FINDING_REBUILDING, err);
    struct error later;
    /* The downloaded copy may itself be unreadable, so the next start must fetch another. */
    if (!set_state(STORE_METADATA, FINDING_DAMAGED, &later))
        log_error("%s", later.cause);
    return error_wrap(err, "rebuild the metadata");
}

/* Checks whether a log that met a disk error can be read again. A passing fault of shared storage
 * may have stopped a majority, which then can never admit a successor. */
static bool has_log_recovered(const struct finding *finding) {
    struct log_outline log;
    struct error ignored;
    if (!corruption_is_disk_error(finding->cause) ||
        !state_rebuild_read_log(rebuild.folder->path, rebuild.folder->node_id, &log, &ignored))
        return false;
    log_info("the log reads whole again");
    return true;
}

static bool await_admission(struct peer_search *search, struct error *err) {
    struct finding finding = corruption_finding(STORE_LOG);
    /* A request that got no answer may commit all the same, so every try names the same id. */
    if (!finding.successor_id)
        finding.successor_id = random_id();
    if (!corruption_update(STORE_LOG, &finding, err))
        return false;
    uint64_t recheck_at_ms = 0;
    while (!rebuild_admit_successor(search, &finding, err)) {
        if (clock_monotonic_ms() >= recheck_at_ms) {
            /* It is safe to go on under the old id: if a request did commit unanswered, this node
             * learns that it was removed. */
            if (has_log_recovered(&finding))
                return set_state(STORE_LOG, FINDING_REBUILDING, err);
            recheck_at_ms = clock_monotonic_ms() + RECHECK_MS;
        }
        corruption_advise(STORE_LOG,
                          "The node keeps it, and waits until the other members have a majority "
                          "without it. If they cannot, as in a cluster of two, run 'talus recover "
                          "lead' on a sound one and 'talus recover follow' on this one. The last "
                          "try: %s",
                          err->cause);
        clock_sleep(ROUND_REST_MS);
    }
    finding.state = FINDING_REPLACING;
    return corruption_update(STORE_LOG, &finding, err);
}

static bool resolve_damaged_log(struct peer_search *search, struct error *err) {
    const struct data_folder *folder = rebuild.folder;
    bool is_healed;
    if (!heal_from_drives(STORE_LOG, &is_healed, err))
        return false;
    if (is_healed)
        return true;
    if (rebuild.settings->peers.listen && !state_rebuild_is_roster_alone(folder->path))
        return await_admission(search, err);
    /* A single node has nobody to join. Its start reads all of the log, and reports the damage
     * again unless the log was repaired by hand. */
    rebuild.is_alone = true;
    struct finding finding = corruption_finding(STORE_LOG);
    finding.state = FINDING_REBUILDING;
    finding.attempts = 0;
    return corruption_update(STORE_LOG, &finding, err);
}

/* A node that has lost its log has forgotten its votes, so it does not keep its id. */
static bool become_successor(struct error *err) {
    struct data_folder *folder = rebuild.folder;
    uint64_t successor_id = corruption_finding(STORE_LOG).successor_id;
    if (folder->node_id != successor_id) {
        log_info("node " ID_FORMAT " is now node " ID_FORMAT, folder->node_id, successor_id);
        /* Reading the log watermark first checks that the packs are this node's. Another node's
         * packs must not lose the watermark, which keeps them from collection. */
        if (!log_watermark_read(folder, &(uint64_t){0}, err) || !set_aside(STORE_METADATA, err) ||
            !set_aside(STORE_LOG, err) || !log_watermark_remove(folder, err))
            return false;
        folder->node_id = successor_id;
        folder->cluster_id = 0;
        folder->era++;
        if (!data_folder_set_state(folder, FOLDER_REJOINING, err))
            return false;
        corruption_set_node_id(successor_id);
    }
    return (!is_in_state(STORE_METADATA, FINDING_DAMAGED) ||
            set_state(STORE_METADATA, FINDING_REBUILDING, err)) &&
           set_state(STORE_LOG, FINDING_REBUILDING, err);
}

static bool log_is_lost(void) {
    return is_in_state(STORE_LOG, FINDING_DAMAGED) || is_in_state(STORE_LOG, FINDING_REPLACING);
}

static bool replace_replicated_stores(struct error *err) {
    g_autofree struct peer_search *search = g_new0(struct peer_search, 1);
    search->folder = rebuild.folder;
    search->settings = &rebuild.settings->peers;
    /* The log is dealt with first, since it may turn out to be whole. It is checked again below,
     * since the rebuild of the metadata reads it and may find damage. */
    if (is_in_state(STORE_LOG, FINDING_DAMAGED) && !resolve_damaged_log(search, err))
        return false;
    if (is_in_state(STORE_METADATA, FINDING_DAMAGED) && !log_is_lost() &&
        !resolve_damaged_metadata(search, err))
        return false;
    if (is_in_state(STORE_METADATA, FINDING_REPLACING) && !install_metadata(err))
        return false;
    if (is_in_state(STORE_LOG, FINDING_DAMAGED) && !resolve_damaged_log(search, err))
        return false;
    if (is_in_state(STORE_LOG, FINDING_REPLACING))
        return become_successor(err);
    return !is_in_state(STORE_METADATA, FINDING_DAMAGED) || leave_to_operator(STORE_METADATA);
}

/* Runs the front ends during the rebuild, so that an operator and a load balancer can learn why the
 * node waits. */
static bool replace_while_listening(struct error *err) {
    g_autofree struct front_ends *ends = g_new0(struct front_ends, 1);
    rebuild.is_replacing = true;
    bool succeeded =
        front_ends_start(ends, rebuild.settings, NULL, err) && replace_replicated_stores(err);
    rebuild.is_replacing = false;
    front_ends_stop(ends);
    g_clear_pointer(&ends->request_metrics, request_metrics_free);
    return succeeded;
}

/* Returns whether an earlier process's finding no longer applies, because 'talus recover follow'
 * has replaced the store, or a first start begins anew. */
static bool is_obsolete(enum store_kind kind, const struct finding *finding) {
    const struct data_folder *folder = rebuild.folder;
    return kind != STORE_INDEX && finding->state == FINDING_DAMAGED &&
           (finding->node_id != folder->node_id || folder->state != FOLDER_READY);
}

static bool review_finding(enum store_kind kind, struct error *err) {
    struct finding finding = corruption_finding(kind);
    if (!finding_is_open(&finding))
        return true;
    log_warning("this node's %s was found damaged: %s", store_kind_names[kind], finding.cause);
    if (finding.attempts <= ATTEMPTS_MAX || (kind != STORE_INDEX && !may_have_peers()))
        return set_state(kind, is_obsolete(kind, &finding) ? FINDING_REBUILDING : finding.state,
                         err);
    /* The attempts are reset, so that the next start tries again. */
    finding.attempts = 0;
    return corruption_update(kind, &finding, err) &&
           error_set(err, ERR_CORRUPT,
                     "the %s was damaged again after each of %d rebuilds: replace the disk",
                     store_kind_names[kind], ATTEMPTS_MAX);
}

/* Adds the sponsor to the hosts of --join. A member may run without that option, but its successor
 * needs a host to join. */
static void add_sponsor(struct peer_settings *settings) {
    struct finding finding = corruption_finding(STORE_LOG);
    if (finding.state != FINDING_REBUILDING || finding.successor_id != rebuild.folder->node_id ||
        settings->host_count == G_N_ELEMENTS(settings->hosts))
        return;
    g_strlcpy(rebuild.sponsor, finding.sponsor, sizeof rebuild.sponsor);
    settings->hosts[settings->host_count++] = rebuild.sponsor;
}

bool rebuild_begin(char **argv, struct node_settings *settings, struct data_folder *folder,
                   atomic_bool *stop, struct error *err) {
    watch_for_damage(argv, settings, folder, stop);
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++)
        if (!review_finding(kind, err))
            return false;
    /* Setting the index aside is enough, since a start builds a missing index from the packs. */
    if (is_in_state(STORE_INDEX, FINDING_DAMAGED) &&
        !(set_aside(STORE_INDEX, err) && set_state(STORE_INDEX, FINDING_REBUILDING, err)))
        return false;
    bool needs_peers = log_is_lost() || is_in_state(STORE_METADATA, FINDING_DAMAGED) ||
                       is_in_state(STORE_METADATA, FINDING_REPLACING);
    if (needs_peers && !replace_while_listening(err))
        return false;
    add_sponsor(&settings->peers);
    return true;
}

static bool delete_aside(enum store_kind kind, struct error *err) {
    g_autofree char *path = store_folder(kind);
    return quarantine_delete(path, err);
}

static bool finish(enum store_kind kind, struct error *err) {
    struct finding finding = corruption_finding(kind);
    if (finding.state != FINDING_REBUILDING || corruption_is_rebuild_due())
        return true;
    finding.state = FINDING_REBUILT;
    finding.attempts = 0;
    /* A failure to delete costs only space. */
    if (!(kind == STORE_INDEX ? delete_aside(kind, err)
                              : delete_aside(STORE_METADATA, err) && delete_aside(STORE_LOG, err)))
        log_error("%s", err->cause);
    log_info("this node's %s is whole again", store_kind_names[kind]);
    return corruption_update(kind, &finding, err);
}

void rebuild_finish(void) {
    struct error err;
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++)
        if (!finish(kind, &err))
            log_error("%s", err.cause);
}
