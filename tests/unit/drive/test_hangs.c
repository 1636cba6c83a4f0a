/* What one call that stalls does for the calls that follow it. */
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/drive/drive_probe.h"
#include "tests/unit/support/unit.h"

enum {
    POLL_MS = 10
};

static struct drive_set *drives;

static void open_drives(void) {
    struct drive_set_settings settings = {
        temp_path("data"), {2, {temp_path("a"), temp_path("b")}}, .node_id = 1};
    assert_ok(folder_create(settings.folder, &problem));
    drives = drive_set_new(temp_path("data/packs"), 1);
    assert_ok(drive_set_open(drives, &settings, &problem));
}

static bool await_test_of_second(struct drive *drive G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                                 struct error *err G_GNUC_UNUSED) {
    g_autofree char *path = g_build_filename(drives->slots[2]->path, "probe", NULL);
    while (access(path, F_OK) != 0)
        clock_sleep(POLL_MS);
    return true;
}

TEST(the_other_drives_are_tested_before_one_that_stalls_counts_as_hung) {
    open_drives();
    assert_ok(file_remove(temp_path("b/probe"), &problem));
    drive_probe_start(drives);
    static const struct drive_job job = {DRIVE_READS, .run = await_test_of_second};
    assert_ok(drive_run(drives->slots[1], &job, NULL, &problem));
    drive_set_free(drives);
}

static atomic_bool is_released;

static bool hang(struct drive *drive G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                 struct error *err G_GNUC_UNUSED) {
    while (!is_released)
        clock_sleep(POLL_MS);
    return true;
}

static bool stall_once_hung(struct drive *drive, void *data G_GNUC_UNUSED,
                            struct error *err G_GNUC_UNUSED) {
    while (drive->health != HEALTH_HUNG) {
        file_note_progress();
        clock_sleep(POLL_MS);
    }
    for (size_t ms = 0; ms < DRIVE_HANG_MS - SECOND_MS && !is_released; ms += POLL_MS)
        clock_sleep(POLL_MS);
    return true;
}

TEST(a_call_is_not_waited_for_in_full_once_its_drive_has_hung) {
    open_drives();
    static const struct drive_job hanging = {DRIVE_READS, .run = hang};
    static const struct drive_job stalling = {DRIVE_READS, .run = stall_once_hung};
    struct drive_call *later = drive_call_begin(drives->slots[1], &stalling, NULL);
    assert_fails(drive_run(drives->slots[1], &hanging, NULL, &problem), ERR_UNAVAILABLE);
    assert_fails(drive_call_end(later, &problem), ERR_UNAVAILABLE);
    is_released = true;
    drive_set_free(drives);
}
