#include "src/base/random.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "src/base/log.h"

void random_fill(void *out, size_t len) {
    if (getentropy(out, len) != 0)
        log_fatal("get random bytes: %s", g_strerror(errno));
}

uint64_t random_id(void) {
    /* One system call serves many requests. */
    static _Thread_local uint64_t ids[32];
    static _Thread_local size_t left;
    do {
        if (left == 0) {
            random_fill(ids, sizeof ids);
            left = G_N_ELEMENTS(ids);
        }
    } while (ids[--left] == 0);
    return ids[left];
}
