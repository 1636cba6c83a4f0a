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
    uint64_t id = 0;
    while (id == 0)
        random_fill(&id, sizeof id);
    return id;
}
