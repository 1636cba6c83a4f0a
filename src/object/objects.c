#include "src/object/objects.h"

#include "keys/schema/hlc.h"
#include "raft/majority_clock.h"
#include "src/base/random.h"

struct upload_id objects_new_upload_id(void) {
    return upload_id_make((uint64_t)g_get_real_time(), random_id());
}

uint64_t objects_date_ms(const struct objects *objects) {
    return objects->wall_ms() + (uint64_t)majority_clock_offsets(objects->cluster).later_ms;
}

uint64_t objects_now_ms(const struct objects *objects) {
    int64_t offset_ms = majority_clock_offsets(objects->cluster).earlier_ms;
    uint64_t wall_ms = objects->wall_ms() + (uint64_t)MIN(offset_ms, 0);
    return MIN(wall_ms, hlc_to_ms(cluster_now(objects->cluster)));
}

bool read_view_open(struct read_view *view, const struct objects *objects, struct error *err) {
    *view = (struct read_view){.objects = objects};
    pin_read(&view->pin, objects->pins, cluster_progress(objects->cluster).commit_ts);
    return cluster_read(objects->cluster, &view->snapshot, err);
}

void read_view_close(struct read_view *view) {
    pin_release(&view->pin);
    g_clear_pointer(&view->snapshot, snapshot_release);
}
