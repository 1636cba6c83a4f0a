#include "src/node/roll_call.h"

#include "src/base/clock.h"

static const char *first_silent(const struct peer_settings *settings, const bool *has_called) {
    for (size_t i = 0; i < settings->host_count; i++)
        if (!has_called[i])
            return settings->hosts[i];
    return NULL;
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
        if (caller.cluster_id || caller.lineage)
            return ROLL_HAS_STORE;
        for (size_t i = 0; i < settings->host_count; i++)
            has_called[i] |= slice_is_any_case(slice_of(settings->hosts[i]), caller.address);
        if (!first_silent(settings, has_called))
            return ROLL_ALL_EMPTY;
    }
    error_set(reason, ERR_UNAVAILABLE,
              "this folder is empty, and %s has not said whether it holds a store",
              first_silent(settings, has_called));
    return ROLL_INCOMPLETE;
}
