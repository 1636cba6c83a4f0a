#include "src/admin/reports/damage_report.h"

#include "src/object/read/damaged_objects.h"

struct damage_rows damage_rows_begin(uint64_t listed_max) {
    return (struct damage_rows){json_array(), .listed_max = listed_max};
}

void damage_rows_add(const struct damaged_object *object, void *context) {
    struct damage_rows *rows = context;
    if (++rows->count > rows->listed_max)
        return;
    json_t *row =
        json_pack("{sI sb ss* ss ss% ss%}", "missing_bytes", (json_int_t)object->missing_bytes,
                  "open_upload", object->is_open_upload, "fault", object->fault, "version",
                  version_id_text(object->version).text, "bucket", object->bucket.ptr,
                  object->bucket.len, "key", object->key.ptr, object->key.len);
    json_array_append_new(rows->list, row);
}

void damage_rows_end(const struct damage_rows *rows, json_t *report) {
    set_number(report, "damaged_objects", rows->count);
    json_object_set_new(report, "damaged", rows->list);
}

bool damage_report_add(const struct objects *objects, json_t *report, struct error *err) {
    struct damage_rows rows = damage_rows_begin(DAMAGE_LISTED_MAX);
    bool succeeded = damage_list(objects, damage_rows_add, &rows, err);
    damage_rows_end(&rows, report);
    return succeeded;
}
