#include "src/node/roll_call.h"

#include "src/base/clock.h"

static const char *first_silent(const struct peer_settings *settings, const bool *has_called) {
    for (size_t i = 0; i < settings->host_count; i++)
        if (!has_called[i])
            return settings->hosts[i];
    return NULL;
}

static bool holds_store(const struct hello *caller) {
    return caller->cluster_id || caller->lineage;
}

/* A member that --join lacks may be slower to call than the empty nodes. */
static bool hears_of_store(struct peers *peers, int listener_fd) {
    uint64_t deadline_ms = clock_monotonic_ms() + INQUIRY_PATIENCE_MS;
    struct hello caller;
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;)
        if (peers_overhear_any(peers, listener_fd, deadline_ms - now_ms, &caller) &&
            holds_store(&caller))
            return true;
    return false;
}

enum roll_call roll_call_take(struct peers *peers, int listener_fd,
                              const struct peer_settings *settings, struct error *reason) {
    bool has_called[MEMBERS_MAX] = {0};
    /* Between two calls here, an empty node waits in vain for each of the other empty ones. */
    uint64_t deadline_ms = clock_monotonic_ms() + settings->host_count * INQUIRY_PATIENCE_MS;
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < deadline_ms;) {
        struct hello caller;
        if (!peers_overhear_any(peers, listener_fd, deadline_ms - now_ms, &caller))
            break;
        if (holds_store(&caller))
            return ROLL_HAS_STORE;
        /* Before it has joined, 0.1.0 names no lineage even if it has chunks. */
        if (caller.newest_format == FORMAT_1) {
            error_set(reason, ERR_UNAVAILABLE,
                      "this folder is empty, and %s is too old to say whether it holds a store: "
                      "upgrade it",
                      caller.address);
            return ROLL_INCOMPLETE;
        }
        for (size_t i = 0; i < settings->host_count; i++)
            has_called[i] |= slice_is_any_case(slice_of(settings->hosts[i]), caller.address);
        if (!first_silent(settings, has_called))
            return hears_of_store(peers, listener_fd) ? ROLL_HAS_STORE : ROLL_ALL_EMPTY;
    }
    error_set(reason, ERR_UNAVAILABLE,
              "this folder is empty, and %s has not said whether it holds a store",
              first_silent(settings, has_called));
    return ROLL_INCOMPLETE;
}
