#include "src/store/corruption.h"

#include <errno.h>
#include <stdatomic.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"

const char *const store_kind_names[STORE_KINDS] = {"metadata", "index", "log"};
const char *const store_kind_folders[STORE_KINDS] = {"meta", "index", "raft"};
const char *const finding_state_names[FINDING_STATES] = {"none", "damaged", "replacing",
                                                         "rebuilding", "rebuilt"};

static struct {
    GMutex lock; /* Guards all but is_rebuild_due. */
    char *path;
    uint64_t node_id;
    corruption_handler *handler;
    struct finding findings[STORE_KINDS];
    atomic_bool is_rebuild_due;
} watch;

enum store_kind store_kind_at(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    enum store_kind kind = 0;
    while (kind < STORE_KINDS && !g_str_equal(name, store_kind_folders[kind]))
        kind++;
    return kind;
}

bool corruption_is_disk_error(const char *cause) {
    static const int numbers[] = {EIO, EBADMSG, EUCLEAN, ENODATA};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (g_str_has_suffix(cause, g_strerror(numbers[i])))
            return true;
    return false;
}

/* Replaces unprintable bytes, because a cause quotes paths and later goes into JSON. */
static void copy_text(char out[FINDING_TEXT_SIZE], const char *text) {
    g_strlcpy(out, text ? text : "", FINDING_TEXT_SIZE);
    for (char *at = out; *at; at++)
        if (!g_ascii_isprint(*at))
            *at = '?';
}

static void load_finding(GKeyFile *file, const char *group, struct finding *out) {
    g_autofree char *state = g_key_file_get_string(file, group, "state", NULL);
    g_autofree char *cause = g_key_file_get_string(file, group, "cause", NULL);
    g_autofree char *sponsor = g_key_file_get_string(file, group, "sponsor", NULL);
    for (enum finding_state each = 0; each < FINDING_STATES; each++)
        if (g_strcmp0(state, finding_state_names[each]) == 0)
            out->state = each;
    out->found_ms = g_key_file_get_uint64(file, group, "found-ms", NULL);
    out->attempts = g_key_file_get_uint64(file, group, "attempts", NULL);
    out->node_id = g_key_file_get_uint64(file, group, "node", NULL);
    out->successor_id = g_key_file_get_uint64(file, group, "successor", NULL);
    copy_text(out->cause, cause);
    copy_text(out->sponsor, sponsor);
}

static void put_finding(GKeyFile *file, const char *group, const struct finding *finding) {
    g_key_file_set_string(file, group, "state", finding_state_names[finding->state]);
    g_key_file_set_uint64(file, group, "found-ms", finding->found_ms);
    g_key_file_set_uint64(file, group, "attempts", finding->attempts);
    g_key_file_set_uint64(file, group, "node", finding->node_id);
    g_key_file_set_string(file, group, "cause", finding->cause);
    if (!finding->successor_id)
        return;
    g_key_file_set_uint64(file, group, "successor", finding->successor_id);
    g_key_file_set_string(file, group, "sponsor", finding->sponsor);
}

static bool save_locked(struct error *err) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++)
        if (watch.findings[kind].state != FINDING_NONE)
            put_finding(file, store_kind_names[kind], &watch.findings[kind]);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return file_replace(watch.path, slice_of(text), err);
}

void corruption_watch(const char *folder, uint64_t node_id, corruption_handler *handler) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    watch.path = g_build_filename(folder, "damage", NULL);
    watch.node_id = node_id;
    watch.handler = handler;
    /* Losing the file does no harm, because the damage will be found again. */
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, watch.path, G_KEY_FILE_NONE, NULL))
        return;
    for (enum store_kind kind = 0; kind < STORE_KINDS; kind++)
        load_finding(file, store_kind_names[kind], &watch.findings[kind]);
}

void corruption_set_node_id(uint64_t node_id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    watch.node_id = node_id;
}

bool corruption_report(enum store_kind kind, const char *cause) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    if (!watch.handler || kind == STORE_KINDS)
        return false;
    struct finding *finding = &watch.findings[kind];
    if (finding->state == FINDING_DAMAGED || finding->state == FINDING_REPLACING)
        return watch.is_rebuild_due;
    *finding = (struct finding){FINDING_DAMAGED, clock_wall_ms(), finding->attempts + 1,
                                .node_id = watch.node_id};
    copy_text(finding->cause, cause);
    log_error("this node's %s is damaged: %s", store_kind_names[kind], cause);
    struct error err;
    bool is_stored = save_locked(&err);
    if (!is_stored)
        log_error("%s", err.cause);
    if (watch.handler(kind, finding, is_stored))
        watch.is_rebuild_due = true;
    log_error("%s", finding->advice);
    return watch.is_rebuild_due;
}

bool corruption_is_rebuild_due(void) {
    return watch.is_rebuild_due;
}

struct finding corruption_finding(enum store_kind kind) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    return watch.findings[kind];
}

bool corruption_update(enum store_kind kind, const struct finding *finding, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    /* The caller's copy of the finding must not overwrite damage that has just been reported. */
    if (watch.is_rebuild_due)
        return error_set(err, ERR_NOT_READY, "the node is about to start again");
    watch.findings[kind] = *finding;
    return save_locked(err);
}

void corruption_advise(enum store_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char advice[FINDING_TEXT_SIZE];
    copy_text(advice, text);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
    if (!g_str_equal(advice, watch.findings[kind].advice))
        log_error("this node's %s is damaged. %s", store_kind_names[kind], advice);
    copy_text(watch.findings[kind].advice, advice);
}
