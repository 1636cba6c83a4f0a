/* serve.c is `talus serve`. It turns the options into a node's settings, handles signals, and runs
 * the node until it is stopped or removed. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/admin/reports/pause_report.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/base/version.h"
#include "src/cli/commands.h"
#include "src/cli/options/drive_options.h"
#include "src/cli/options/peer_options.h"
#include "src/cli/options/root_keys.h"
#include "src/node/copies/folder_drives.h"
#include "src/node/first_buckets.h"
#include "src/node/node.h"
#include "src/node/rebuild.h"
#include "src/store/corruption.h"

enum {
    INTERVAL_MIN_MS = 100,
    UPLOAD_MEMORY_MIN = 32 * MIB, /* The largest XML body must fit. */
    STOP_POLL_MS = 20,
    CONNECTIONS_MAX = 2048,
    /* A connection needs two files: a socket and a pack. The other two are left to the stores,
     * which stop the process if they cannot open a file. */
    FILES_PER_CONNECTION = 4,
};

static bool read_domain(const struct options *options, const char **out, struct error *err) {
    *out = option_text(options, OPTION_DOMAIN);
    if (!*out)
        return true;
    if (!g_ascii_isalnum(**out) ||
        (*out)[strspn(*out, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._")])
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "%s: '%s' is not a host name alone, such as s3.example.com",
                         options->origins[OPTION_DOMAIN], *out);
    return true;
}

static bool read_proxies(struct options *options, struct trusted_proxies *out, struct error *err) {
    struct slice text = slice_of(option_text(options, OPTION_TRUSTED_PROXIES));
    return !text.ptr || trusted_proxies_parse(text, &options->arena, out, err) ||
           error_wrap(err, "%s", options->origins[OPTION_TRUSTED_PROXIES]);
}

static bool read_tls_options(const struct options *options, struct node_settings *out,
                             struct error *err) {
    if (!option_text(options, OPTION_TLS_CERT) != !option_text(options, OPTION_TLS_KEY))
        return error_set(err, ERR_INVALID_ARGUMENT, "TLS needs both --tls-cert and --tls-key");
    return option_switch(options, OPTION_ADMIN_TLS, &out->has_admin_tls, err) &&
           (!out->has_admin_tls || option_text(options, OPTION_TLS_CERT) ||
            error_set(err, ERR_INVALID_ARGUMENT, "--admin-tls needs --tls-cert and --tls-key"));
}

static bool read_oidc_client(const struct options *options, struct oidc_client *out,
                             struct error *err) {
    *out = (struct oidc_client){
        option_text(options, OPTION_OIDC_PROVIDER), option_text(options, OPTION_OIDC_CLIENT_ID),
        option_text(options, OPTION_OIDC_CLIENT_SECRET), option_text(options, OPTION_OIDC_SCOPES)};
    if (!out->issuer_url && !out->id && !out->secret)
        return true;
    if (!out->issuer_url || !out->id)
        return error_set(err, ERR_INVALID_ARGUMENT,
                         "single sign-on needs both --oidc-provider and --oidc-client-id");
    if (!g_str_is_ascii(out->id) || !g_str_is_ascii(out->scopes))
        return error_set(err, ERR_INVALID_ARGUMENT, "--oidc-client-id and --oidc-scopes are ASCII");
    return issuer_check_url(slice_of(out->issuer_url), err) ||
           error_set(err, ERR_INVALID_ARGUMENT,
                     "%s: '%s' is not like https://HOST/PATH, or http on loopback",
                     options->origins[OPTION_OIDC_PROVIDER], out->issuer_url);
}

static bool read_scrub(const struct options *options, struct scrub_settings *out,
                       struct error *err) {
    return option_size(options, OPTION_SCRUB_RATE, MIB, &out->bytes_per_second, err) &&
           (g_ascii_strcasecmp(option_text(options, OPTION_SCRUB_INTERVAL), "never") == 0 ||
            option_duration(options, OPTION_SCRUB_INTERVAL, SECOND_MS, &out->interval_ms, err));
}

static bool set_log_format(const struct options *options, struct error *err) {
    struct slice format = slice_of(option_text(options, OPTION_LOG_FORMAT));
    log_set_json(slice_is_any_case(format, "json"));
    return slice_is_any_case(format, "json") || slice_is_any_case(format, "text") ||
           error_set(err, ERR_INVALID_ARGUMENT, "%s: '%s' is not text or json",
                     options->origins[OPTION_LOG_FORMAT], format.ptr);
}

static bool read_drives(struct options *options, const char *folder, struct node_settings *out,
                        struct error *err) {
    const struct drive_settings *drives = &out->drives;
    return drive_options_read(options, folder, &out->drives, err) &&
           (!out->holds_format || !(drives->given.count || *drives->zone || drives->parity) ||
            error_set(err, ERR_INVALID_ARGUMENT,
                      "--drive, --zone and --parity need format 2, which --hold-format prevents"));
}

static bool read_settings(struct options *options, struct node_settings *out, struct error *err) {
    out->listen = option_text(options, OPTION_LISTEN);
    out->admin_listen = option_text(options, OPTION_ADMIN_LISTEN);
    out->channel_listen = option_text(options, OPTION_CHANNEL_LISTEN);
    out->kv_listen = option_text(options, OPTION_KV_LISTEN);
    out->website_listen = option_text(options, OPTION_WEBSITE_LISTEN);
    out->disk_reserve_bytes = RESERVE_AUTO;
    out->first_buckets = option_text(options, OPTION_BUCKETS);
    struct gc_settings *gc = &out->gc;
    return read_domain(options, &out->domain, err) && read_tls_options(options, out, err) &&
           read_oidc_client(options, &out->oidc_client, err) &&
           read_scrub(options, &out->scrub, err) &&
           option_switch(options, OPTION_LOG_REQUESTS, &out->logs_requests, err) &&
           peer_options_read(options, &out->peers, err) &&
           first_buckets_check(option_text(options, OPTION_BUCKETS),
                               options->origins[OPTION_BUCKETS], err) &&
           root_keys_find_master(options, &out->master_key, &out->old_master_key, err) &&
           option_switch(options, OPTION_BEHIND_TLS_PROXY, &out->is_behind_tls_proxy, err) &&
           read_proxies(options, &out->client_limits.proxies, err) &&
           option_switch(options, OPTION_NO_SIGV2, &out->refuses_sigv2, err) &&
           option_duration(options, OPTION_LIFECYCLE_INTERVAL, INTERVAL_MIN_MS,
                           &out->lifecycle_interval_ms, err) &&
           option_switch(options, OPTION_HOLD_FORMAT, &out->holds_format, err) &&
           option_switch(options, OPTION_READ_ONLY, &out->read_only, err) &&
           option_duration(options, OPTION_CLIENT_TIMEOUT, SECOND_MS,
                           &out->client_limits.timeout_ms, err) &&
           option_duration(options, OPTION_GC_GRACE, 0, &gc->grace_ms, err) &&
           option_duration(options, OPTION_GC_INTERVAL, INTERVAL_MIN_MS, &gc->interval_ms, err) &&
           option_number(options, OPTION_GC_PACE, 1, 100, &gc->pace_percent, err) &&
           option_duration(options, OPTION_REPACK_AFTER, 0, &gc->repack_after_ms, err) &&
           option_duration(options, OPTION_ORPHAN_GRACE, 0, &gc->orphan_grace_ms, err) &&
           option_duration(options, OPTION_ORPHAN_INTERVAL, INTERVAL_MIN_MS,
                           &gc->orphan_interval_ms, err) &&
           option_size(options, OPTION_UPLOAD_MEMORY, UPLOAD_MEMORY_MIN, &out->upload_memory_bytes,
                       err) &&
           (g_ascii_strcasecmp(option_text(options, OPTION_DISK_RESERVE), "auto") == 0 ||
            option_size(options, OPTION_DISK_RESERVE, 0, &out->disk_reserve_bytes, err));
}

/* Returns how many connections the limit on open files allows each listener. */
static unsigned raise_file_limit(unsigned listeners) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN(files.rlim_cur / FILES_PER_CONNECTION / listeners, CONNECTIONS_MAX);
}

static sigset_t awaited_signals;
static atomic_bool has_started;
static atomic_bool must_stop;
static atomic_bool must_reload;

static void *await_signals(void *unused G_GNUC_UNUSED) {
    int received = 0;
    while (sigwait(&awaited_signals, &received) != 0 || received == SIGHUP)
        must_reload = true;
    log_info("stopping on SIG%s", sigabbrev_np(received));
    rebuild_forbid_restart();
    /* A start can take long to recover its stores, and cutting it short is as safe as a crash. */
    if (!has_started)
        _exit(EXIT_SUCCESS);
    must_stop = true;
    return NULL;
}

/* Call this before any other thread starts, so that all threads inherit the mask and leave the
 * signals to the signal thread. */
static void start_signal_thread(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&awaited_signals);
    sigaddset(&awaited_signals, SIGTERM);
    sigaddset(&awaited_signals, SIGINT);
    sigaddset(&awaited_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &awaited_signals, NULL);
    g_thread_unref(thread_start("signals", await_signals, NULL));
}

static void show_setup(const struct node *node, const struct credentials *root) {
    g_autofree char *secret_key = g_shell_quote(root->secret_key);
    printf("\n# Talus is ready. Paste these lines into another shell:\n"
           "export AWS_ACCESS_KEY_ID=%s\n"
           "export AWS_SECRET_ACCESS_KEY=%s\n"
           "export AWS_DEFAULT_REGION=us-east-1\n"
           "export AWS_ENDPOINT_URL=%s\n"
           "export TALUS_ROOT_ACCESS_KEY=$AWS_ACCESS_KEY_ID\n"
           "export TALUS_ROOT_SECRET_KEY=$AWS_SECRET_ACCESS_KEY\n"
           "export TALUS_ADMIN_URL=%s\n"
           "aws --endpoint-url \"$AWS_ENDPOINT_URL\" s3 ls\n\n",
           root->access_key, secret_key, node->front_ends.s3_url, node->front_ends.admin_url);
    fflush(stdout);
}

/* A node that joins never generates keys, since it would then refuse the other nodes' clients. */
static bool find_root_keys(struct options *options, struct node_settings *settings,
                           struct error *err) {
    settings->has_new_root_keys =
        !settings->peers.wants_to_join && root_keys_make_if_absent(options, &settings->root);
    if (settings->has_new_root_keys || root_keys_find(options, &settings->root, err))
        return true;
    return settings->peers.wants_to_join && !option_text(options, OPTION_ROOT_ACCESS_KEY)
               ? error_set(err, ERR_INVALID_ARGUMENT,
                           "--join needs the cluster's TALUS_ROOT_ACCESS_KEY and "
                           "TALUS_ROOT_SECRET_KEY")
               : false;
}

static bool open_certificate(const struct options *options, struct certificate **out,
                             struct error *err) {
    struct pem_paths paths = {option_text(options, OPTION_TLS_CERT),
                              option_text(options, OPTION_TLS_KEY)};
    return !paths.chain || certificate_open(paths, &must_reload, out, err);
}

static bool open_folder(const char *path, const struct node_settings *settings,
                        struct data_folder *out, struct error *err) {
    if (settings->read_only)
        return data_folder_open(path, USE_READ, out, err);
    return folder_drives_open(path, &settings->drives.given, settings->peers.host_count > 0, out,
                              err);
}

static void announce(struct node *node, bool shows_setup) {
    rebuild_finish();
    pause_report_log(node->storage.objects.cluster);
    log_info("Talus " TALUS_VERSION " is ready: S3 at %s, admin at %s", node->front_ends.s3_url,
             node->front_ends.admin_url);
    if (shows_setup)
        show_setup(node, &node->settings->root);
}

static bool run(struct node *node, bool shows_setup, struct error *err) {
    rebuild_set_cluster(node->storage.objects.cluster);
    if (!node_get_ready(node, &must_stop, err))
        return false;
    if (node->front_ends.admin.is_ready)
        announce(node, shows_setup);
    while (!must_stop && !peers_was_removed(node->peers))
        clock_sleep(STOP_POLL_MS);
    if (!peers_was_removed(node->peers))
        return true;
    log_info("stopping, since this node is removed from the cluster");
    return data_folder_set_state(node->folder, FOLDER_REMOVED, err);
}

/* Logs the error instead of printing it, so that whatever collects the log gets this line too. */
static int fail(const struct error *err) {
    log_line(corruption_is_rebuild_due() ? "error" : "fatal", NULL, "%s", err->cause);
    return EXIT_FAILURE;
}

static int serve(char **argv) {
    /* Each malloc arena keeps its own peak of memory, and glibc would make eight for each core. */
    mallopt(M_ARENA_MAX, (int)g_get_num_processors());
    start_signal_thread();
    AUTO_OPTIONS options = {0};
    const char *path;
    struct node_settings settings = {0};
    bool shows_setup;
    struct error err;
    if (!options_load(&options, FOR_SERVE, argv, "Runs a node in the foreground.", &err) ||
        !options_refuse_words(&options, &err) || !set_log_format(&options, &err) ||
        !option_folder(&options, OPTION_DATA, &path, &err) ||
        !read_settings(&options, &settings, &err) ||
        !read_drives(&options, path, &settings, &err) ||
        !option_switch(&options, OPTION_SHOW_SETUP, &shows_setup, &err))
        return command_fail(&err, false, EXIT_USAGE);
    options_warn_of_unknown_variables();
    /* The folder may be readable by other users, and LevelDB would make its files readable too. */
    umask(S_IRWXG | S_IRWXO);
    settings.client_limits.connections_max =
        raise_file_limit(1 + (settings.channel_listen != NULL) + (settings.kv_listen != NULL) +
                         (settings.website_listen != NULL));
    /* A read-only node is for a rescue, and must not talk to the cluster, whatever the config file
     * says. */
    if (settings.read_only)
        settings.peers = (struct peer_settings){.repair = settings.peers.repair};

    AUTO(certificate_close_at) struct certificate *certificate = NULL;
    if (!open_certificate(&options, &certificate, &err))
        return fail(&err);
    settings.certificate = certificate;
    AUTO(data_folder_close) struct data_folder folder = {0};
    AUTO(node_stop) struct node node = {0};
    if (!open_folder(path, &settings, &folder, &err) ||
        !find_root_keys(&options, &settings, &err) ||
        (!settings.read_only && !rebuild_begin(argv, &settings, &folder, &must_stop, &err)) ||
        !node_start(&node, &settings, &folder, &err))
        return fail(&err);
    has_started = true;
    return run(&node, shows_setup, &err) ? EXIT_SUCCESS : fail(&err);
}

int command_serve(char **argv) {
    int status = serve(argv);
    return rebuild_restart() ? status : EXIT_FAILURE;
}
