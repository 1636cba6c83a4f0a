#include "gc/pins/pins.h"

#include "src/base/clock.h"

static void register_pin(struct pin *pin) {
    pin->link.data = pin;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pin->pins->lock);
    g_queue_push_tail_link(pin->list, &pin->link);
}

void pin_read(struct pin *pin, struct pins *pins, uint64_t since_ts) {
    *pin = (struct pin){
        .pins = pins, .list = &pins->reads, .since_ts = since_ts, .began_ms = clock_wall_ms()};
    register_pin(pin);
}

void pin_narrow(struct pin *pin, struct pinned_range range) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pin->pins->lock);
    pin->range = range;
    pin->position = range.start;
}

void pin_advance(struct pin *pin, uint64_t remaining_bytes) {
    pin->position = pin->range.end - remaining_bytes;
}

void pin_attempt(struct pin *pin, struct pins *pins, struct slice attempt_scope) {
    *pin = (struct pin){.pins = pins, .list = &pins->attempts, .scope = attempt_scope};
    register_pin(pin);
}

void pin_release(struct pin *pin) {
    struct pins *pins = g_steal_pointer(&pin->pins);
    if (!pins)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    g_queue_unlink(pin->list, &pin->link);
}

static bool may_read(const struct pin *pin) {
    return !pin->range.snapshot || pin->position < pin->range.end;
}

uint64_t pins_oldest_read(struct pins *pins, uint64_t oldest_honoured_ts) {
    uint64_t oldest_ts = UINT64_MAX;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    for (const GList *link = pins->reads.head; link; link = link->next) {
        const struct pin *pin = link->data;
        if (pin->since_ts >= oldest_honoured_ts && may_read(pin))
            oldest_ts = MIN(oldest_ts, pin->since_ts);
    }
    return oldest_ts;
}

static void release_copy(void *data) {
    struct pinned_range *range = &((struct pinned_read *)data)->range;
    g_clear_pointer(&range->snapshot, snapshot_release);
    g_free((char *)range->upload_scope.ptr);
}

GArray *pins_list_reads(struct pins *pins, uint64_t from_ts, uint64_t to_ts) {
    GArray *reads = g_array_new(FALSE, FALSE, sizeof(struct pinned_read));
    g_array_set_clear_func(reads, release_copy);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    for (const GList *link = pins->reads.head; link; link = link->next) {
        const struct pin *pin = link->data;
        struct pinned_read read = {pin->since_ts, pin->began_ms, pin->range};
        struct slice *scope = &read.range.upload_scope;
        read.range.start = pin->position;
        if (pin->since_ts < from_ts || pin->since_ts > to_ts || !may_read(pin))
            continue;
        scope->ptr = g_memdup2(scope->ptr, scope->len);
        if (read.range.snapshot)
            snapshot_share(read.range.snapshot);
        g_array_append_val(reads, read);
    }
    return reads;
}

bool pins_have_attempt(struct pins *pins, struct slice attempt_scope) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pins->lock);
    for (const GList *link = pins->attempts.head; link; link = link->next)
        if (slice_equal(((const struct pin *)link->data)->scope, attempt_scope))
            return true;
    return false;
}
