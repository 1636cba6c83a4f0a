#include "src/http/tls/certificate.h"

#include <sys/stat.h>

#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/hash/checksum.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/metrics.h"
#include "src/base/thread/worker.h"

enum {
    POLL_INTERVAL_MS = 500,
    PEM_BYTES_MAX = 256 * KIB,
};

struct certificate {
    struct pem_paths paths;
    atomic_bool *must_reload;
    struct worker *worker;
    /* Digests of the files, at the last poll and at the last try to load them. */
    struct sha256 seen;
    struct sha256 tried;
    GMutex lock;
    struct key_pair *current;
};

/* The two files as one poll read them. Changes are found by comparing contents, since symbolic
 * links and modification times can change in any way. */
struct pem_files {
    struct pem_file chain;
    struct pem_file key;
    struct sha256 digest; /* Zero if either cannot be read. */
};

static bool read_pem(const char *path, struct arena *arena, struct pem_file *out,
                     struct error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(err, "read %s", path);
    if (!S_ISREG(status.st_mode) || status.st_size > PEM_BYTES_MAX)
        return error_set(err, ERR_INVALID_ARGUMENT, "%s is not a regular file of at most %zu KiB",
                         path, PEM_BYTES_MAX / KIB);
    out->path = path;
    return file_load(path, arena, &out->text, err);
}

static bool read_files(struct pem_paths paths, struct arena *arena, struct pem_files *out,
                       struct error *err) {
    *out = (struct pem_files){0};
    if (!read_pem(paths.chain, arena, &out->chain, err) ||
        !read_pem(paths.key, arena, &out->key, err))
        return false;
    out->digest = sha256_of(arena_join(arena, out->chain.text, out->key.text));
    return true;
}

static void replace_pair(struct certificate *certificate, struct key_pair *pair) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&certificate->lock);
    key_pair_unref(certificate->current);
    certificate->current = pair;
}

/* An expired certificate is still used, since refusing to start would also cost the cluster a
 * voter. */
static bool load(struct certificate *certificate, const struct pem_files *files,
                 struct error *err) {
    struct key_pair *pair;
    if (!key_pair_parse(files->chain, files->key, &pair, err))
        return false;
    uint64_t expiry_ms = key_pair_expiry_ms(pair);
    replace_pair(certificate, pair);
    log_info("loaded the TLS certificate %s, valid until %s", files->chain.path,
             date_iso(expiry_ms).text);
    if (expiry_ms < clock_wall_ms())
        log_warning("the TLS certificate has expired, so clients will refuse it");
    return true;
}

static void reload_if_changed(void *context) {
    struct certificate *certificate = context;
    bool is_forced = atomic_exchange(certificate->must_reload, false);
    AUTO_ARENA arena = {0};
    struct pem_files files;
    struct error err;
    bool is_read = read_files(certificate->paths, &arena, &files, &err);
    /* Files that have changed since the last poll may be half written, or only one of the two may
     * have been replaced yet. */
    bool is_stable = sha256_equal(&files.digest, &certificate->seen);
    bool is_new = !sha256_equal(&files.digest, &certificate->tried);
    certificate->seen = files.digest;
    if (!is_forced && !(is_stable && is_new))
        return;
    certificate->tried = files.digest;
    if (!is_read || !load(certificate, &files, &err))
        log_error("keeping the old TLS certificate: %s", err.cause);
}

bool certificate_open(struct pem_paths paths, atomic_bool *must_reload, struct certificate **out,
                      struct error *err) {
    AUTO(certificate_close_at) struct certificate *certificate = g_new0(struct certificate, 1);
    certificate->paths = paths;
    certificate->must_reload = must_reload;
    AUTO_ARENA arena = {0};
    struct pem_files files;
    if (!read_files(paths, &arena, &files, err) || !load(certificate, &files, err))
        return error_wrap(err, "TLS");
    certificate->seen = files.digest;
    certificate->tried = files.digest;
    certificate->worker =
        worker_start("certificate", POLL_INTERVAL_MS, reload_if_changed, certificate);
    *out = g_steal_pointer(&certificate);
    return true;
}

void certificate_close_at(struct certificate **certificate) {
    if (!*certificate)
        return;
    worker_stop((*certificate)->worker);
    key_pair_unref((*certificate)->current);
    g_clear_pointer(certificate, g_free);
}

struct key_pair *certificate_current(struct certificate *certificate) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&certificate->lock);
    return key_pair_ref(certificate->current);
}

void certificate_write_metrics(struct certificate *certificate, GString *out) {
    const char *name = "talus_tls_certificate_expiry_timestamp_seconds";
    const char *help = "When the certificate that new connections get ends.";
    if (!certificate) {
        metrics_family(out, name, "gauge", help);
        return;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&certificate->lock);
    metrics_gauge(out, name, help, key_pair_expiry_ms(certificate->current) / SECOND_MS);
}
