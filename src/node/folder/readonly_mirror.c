#include "src/node/folder/readonly_mirror.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"
#include "src/base/mem/disk_reserve.h"
#include "src/base/progress_bar.h"
#include "src/base/thread/thread.h"

enum {
    EXIT_BY_SIGNAL = 128
};

static char *mirror_path;
static sigset_t ending_signals;
static struct error left_out;

static void remove_mirror(void) {
    struct error ignored;
    /* This tries again, since a store's thread may add a file during the deletion. */
    for (int tries = 0; tries < 3 && !file_tree_delete(mirror_path, &ignored); tries++)
        continue;
}

static void *await_signal(void *unused G_GNUC_UNUSED) {
    int received;
    while (sigwait(&ending_signals, &received) != 0)
        continue;
    progress_bar_clear();
    remove_mirror();
    _exit(EXIT_BY_SIGNAL + received);
}

static void remove_at_the_end(void) {
    atexit(remove_mirror);
    log_set_fatal_cleanup(remove_mirror);
    sigemptyset(&ending_signals);
    sigaddset(&ending_signals, SIGINT);
    sigaddset(&ending_signals, SIGTERM);
    sigaddset(&ending_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_thread_unref(thread_start("signals", await_signal, NULL));
}

static bool mirror_file(const char *store, const char *real_store, const char *name,
                        struct error *err) {
    g_autofree char *from = g_build_filename(real_store, name, NULL);
    g_autofree char *to = g_build_filename(store, name, NULL);
    if (g_str_has_suffix(name, ".pack") || g_str_has_suffix(name, ".extent") ||
        g_str_has_suffix(name, ".draft") || g_str_has_suffix(name, ".ldb") ||
        g_str_has_prefix(name, "incoming"))
        return symlink(from, to) == 0 || error_errno(err, "link %s", from);
    if (!g_file_test(from, G_FILE_TEST_IS_REGULAR) || g_str_equal(name, "ballast"))
        return true;
    AUTO_ARENA arena = {0};
    struct slice content;
    GError *failure = NULL;
    /* A file that cannot be read is left out, since the rest may still be of use. */
    if (!file_load(from, &arena, &content, err)) {
        log_error("%s", err->cause);
        left_out = *err;
        return true;
    }
    return g_file_set_contents_full(to, content.ptr, (gssize)content.len, G_FILE_SET_CONTENTS_NONE,
                                    0600, &failure) ||
           error_from_glib(err, failure);
}

static bool mirror_store(const char *folder, const char *store, struct error *err) {
    g_autofree char *real_store = g_build_filename(folder, store, NULL);
    if (!g_file_test(real_store, G_FILE_TEST_EXISTS))
        return true;
    GError *failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(real_store, 0, &failure);
    if (!listing)
        return error_from_glib(err, failure);
    if (!folder_create(store, err))
        return false;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (!mirror_file(store, real_store, name, err))
            return false;
    return true;
}

bool readonly_mirror_enter(const char *folder, struct error *err) {
    g_autofree char *real_folder = folder ? realpath(folder, NULL) : NULL;
    g_autofree char *temporary = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    if (folder && !real_folder)
        return error_errno(err, "find %s", folder);
    mirror_path = g_build_filename(temporary, "talus-XXXXXX", NULL);
    if (!g_mkdtemp(mirror_path))
        return error_errno(err, "create a folder in %s, which TMPDIR can replace", temporary);
    remove_at_the_end();
    if (chdir(mirror_path) != 0)
        return error_errno(err, "enter %s", mirror_path);
    for (size_t i = 0; folder && i < FOLDER_PARTS; i++)
        if (!mirror_store(real_folder, folder_part_names[i], err))
            return error_wrap(err, "make a working copy in %s", temporary);
    return true;
}

bool readonly_mirror_require_whole(struct error *err) {
    *err = left_out;
    return !left_out.cause[0];
}
