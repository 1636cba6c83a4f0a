#include "gc/pins.h"

static void hold(struct pin *pin) {
    pin->link.data = pin;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pin->pins->lock);
    g_queue_push_tail_link(pin->list, &pin->link);
}

void pin_read(struct pin *pin, struct pins *pins, uint64_t since_ts) {
    *pin = (struct pin){.pins = pins, .list = &pins->reads, .since_ts = since_ts};
    hold(pin);
}

void pin_attempt(struct pin *pin, struct pins *pins, struct slice attempt_scope) {
    *pin = (struct pin){.pins = pins, .list = &pins->attempts, .scope = attempt_scope};
    hold(pin);
}

void pin_release(struct pin *pin) {
    struct pins *pins = g_steal_pointer(&pin->pins);
    if (!pins)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    g_queue_unlink(pin->list, &pin->link);
}

uint64_t pins_limit_boundary(struct pins *pins, uint64_t boundary_ts, uint64_t oldest_honoured_ts) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    for (const GList *link = pins->reads.head; link; link = link->next) {
        const struct pin *pin = link->data;
        if (pin->since_ts >= oldest_honoured_ts)
            boundary_ts = MIN(boundary_ts, pin->since_ts);
    }
    return boundary_ts;
}

bool pins_have_attempt(struct pins *pins, struct slice attempt_scope) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    for (const GList *link = pins->attempts.head; link; link = link->next)
        if (slice_equal(((const struct pin *)link->data)->scope, attempt_scope))
            return true;
    return false;
}
