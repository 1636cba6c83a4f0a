#include "src/object/objects.h"

#include "src/base/file.h"
#include "src/base/random.h"

bool objects_require_room(const struct objects *objects, struct error *err) {
    /* Other uploads have passed this test, and may be about to write all that they hold. */
    return disk_require(objects->folder,
                        objects->disk_reserve_bytes + budget_used(objects->budget) / 2, err);
}

struct upload_id objects_new_upload_id(void) {
    return upload_id_make((uint64_t)g_get_real_time(), random_id());
}
