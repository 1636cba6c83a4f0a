#include "src/node/copies/copy_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "raft/log/segment.h"
#include "src/base/io/file.h"
#include "src/base/io/file_tree.h"
#include "src/base/io/uncached.h"

struct request;
typedef bool request_fn(struct request *request, struct error *err);

struct request {
    request_fn *run;
    char *path;
    char *new_path;
    uint64_t offset;
    uint64_t len;
    GBytes *bytes; /* To write, or as they were read. */
    GArray *numbers;
};

static void clear_request(void *data) {
    struct request *request = data;
    g_free(request->path);
    g_free(request->new_path);
    g_bytes_unref(request->bytes);
    g_clear_pointer(&request->numbers, g_array_unref);
}

static void release_request_at(struct request **request) {
    g_atomic_rc_box_release_full(*request, clear_request);
}
#define AUTO_REQUEST AUTO(release_request_at) struct request *

static struct request *request_new(const struct drive *drive, const char *name, request_fn *run) {
    struct request *request = g_atomic_rc_box_new0(struct request);
    request->run = run;
    request->path = g_build_filename(drive->path, name, NULL);
    return request;
}

static bool run_request(struct drive *drive G_GNUC_UNUSED, void *data, struct error *err) {
    struct request *request = data;
    if (request->run(request, err))
        return true;
    if (err->system_code == ENOENT)
        err->system_code = 0;
    return false;
}

static const struct drive_job reading = {DRIVE_READS, run_request, clear_request};
static const struct drive_job changing = {DRIVE_CHANGES, run_request, clear_request};

static bool load_range(const char *path, uint64_t offset, uint64_t len, GBytes **out,
                       struct error *err) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || error_errno(err, "measure %s", path);
    len = MIN(len, (uint64_t)status.st_size - MIN(offset, (uint64_t)status.st_size));
    g_autofree char *content = g_malloc(len + 1);
    AUTO_FD fd = -1;
    size_t got;
    if (!uncached_open(path, &fd, err))
        return false;
    if (!uncached_read_at(fd, content, len, offset, &got, err))
        return error_wrap(err, "%s", path);
    *out = g_bytes_new_take(g_steal_pointer(&content), got);
    return true;
}

static bool read_range(struct request *request, struct error *err) {
    return load_range(request->path, request->offset, request->len, &request->bytes, err);
}

bool copy_file_read(struct drive *drive, const char *name, uint64_t offset, uint64_t len,
                    GBytes **out, struct error *err) {
    AUTO_REQUEST request = request_new(drive, name, read_range);
    request->offset = offset;
    request->len = len;
    if (!drive_run(drive, &reading, request, err))
        return false;
    *out = g_steal_pointer(&request->bytes);
    return true;
}

bool copy_file_require(struct drive *drive, const char *name, uint64_t offset, uint64_t len,
                       GBytes **out, struct error *err) {
    return copy_file_read(drive, name, offset, len, out, err) &&
           (*out || error_set(err, ERR_CORRUPT, "%s/%s is missing", drive->path, name));
}

static bool list_segments(struct request *request, struct error *err) {
    return segment_list(request->path, &request->numbers, err);
}

bool copy_file_list_segments(struct drive *drive, GArray **out, struct error *err) {
    AUTO_REQUEST request = request_new(drive, COPY_FOLDER, list_segments);
    if (!drive_run(drive, &reading, request, err))
        return false;
    *out = g_steal_pointer(&request->numbers);
    return true;
}

static bool put(struct request *request, struct error *err) {
    struct slice content = slice_of_bytes(request->bytes);
    g_autoptr(GBytes) old = NULL;
    if (!load_range(request->path, 0, content.len, &old, err))
        return false;
    if (!old || !g_bytes_equal(old, request->bytes))
        return file_replace(request->path, content, err);
    AUTO_FD fd = open(request->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", request->path);
    /* A crash may have come before the file's name was synced. */
    return segment_settle(&(struct segment){.path = request->path, .fd = fd, .size = content.len},
                          err);
}

bool copy_file_put(struct drive *drive, const char *name, struct slice content, struct error *err) {
    AUTO_REQUEST request = request_new(drive, name, put);
    request->bytes = g_bytes_new(content.ptr, content.len);
    return drive_run(drive, &changing, request, err);
}

static bool rename_file(struct request *request, struct error *err) {
    return file_rename(request->path, request->new_path, err);
}

bool copy_file_rename(struct drive *drive, const char *from, const char *to, struct error *err) {
    AUTO_REQUEST request = request_new(drive, from, rename_file);
    request->new_path = g_build_filename(drive->path, to, NULL);
    return drive_run(drive, &changing, request, err);
}

static bool remove_file(struct request *request, struct error *err) {
    return file_remove(request->path, err);
}

bool copy_file_remove(struct drive *drive, const char *name, struct error *err) {
    AUTO_REQUEST request = request_new(drive, name, remove_file);
    return drive_run(drive, &changing, request, err);
}

static bool delete_folder(struct request *request, struct error *err) {
    g_autofree char *parent = g_path_get_dirname(request->path);
    return !g_file_test(request->path, G_FILE_TEST_EXISTS) ||
           (file_tree_delete(request->path, err) && folder_try_sync(parent, err));
}

static bool create_folder(struct request *request, struct error *err) {
    return folder_create(request->path, err);
}

bool copy_file_clear(struct drive *drive, bool keeps_folder, struct error *err) {
    AUTO_REQUEST deletion = request_new(drive, COPY_FOLDER, delete_folder);
    AUTO_REQUEST creation = request_new(drive, COPY_FOLDER, create_folder);
    return copy_file_remove(drive, COPY_IDENTITY, err) &&
           drive_run(drive, &changing, deletion, err) &&
           (!keeps_folder || drive_run(drive, &changing, creation, err));
}

static bool open_to_append(const struct request *request, int *fd, uint64_t *size,
                           struct error *err) {
    int creation = request->offset ? 0 : O_CREAT | O_TRUNC;
    *fd = open(request->path, O_WRONLY | O_CLOEXEC | creation, 0600);
    off_t end = *fd < 0 ? -1 : lseek(*fd, 0, SEEK_END);
    if (end < 0)
        return error_errno(err, "open %s", request->path);
    *size = (uint64_t)end;
    return *size >= request->offset ||
           error_set(err, ERR_CORRUPT, "%s is cut short", request->path);
}

static bool write_plain(struct request *request, struct error *err) {
    AUTO_FD fd = -1;
    return open_to_append(request, &fd, &(uint64_t){0}, err) &&
           file_write_at(fd, slice_of_bytes(request->bytes), request->offset, err) &&
           file_try_sync(fd, request->path, err);
}

static bool write_frame(struct request *request, struct error *err) {
    AUTO_FD fd = -1;
    struct segment segment = {.path = request->path, .size = request->offset};
    if (!open_to_append(request, &fd, &segment.filled, err))
        return false;
    segment.fd = fd;
    return segment_try_append(&segment, slice_of_bytes(request->bytes), err);
}

static bool overwrite(struct request *request, struct error *err) {
    return file_overwrite(request->path, slice_of_bytes(request->bytes), err);
}

struct drive_call *copy_file_begin_write(struct drive *drive, enum copy_write kind,
                                         const char *name, uint64_t offset, GBytes *bytes) {
    static request_fn *const writers[] = {
        [WRITE_PLAIN] = write_plain, [WRITE_FRAME] = write_frame, [WRITE_OVERWRITE] = overwrite};
    AUTO_REQUEST request = request_new(drive, name, writers[kind]);
    request->offset = offset;
    request->bytes = g_bytes_ref(bytes);
    return drive_call_begin(drive, &changing, request);
}
