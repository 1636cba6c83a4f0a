#include "src/base/io/mount.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "src/base/io/file.h"

/* struct xfs_fsop_geom_v1, whose header only xfsprogs installs. */
struct xfs_geometry {
    uint32_t sizes[8];
    uint64_t counts[4];
    uint64_t uuid[2];
    uint32_t rest[7];
};

#define XFS_READ_GEOMETRY _IOR('X', 100, struct xfs_geometry)

/* The fields of a line of /proc/self/mountinfo, as far as they are needed. */
enum {
    FIELD_ID = 0,
    FIELD_ROOT = 3,
    FIELD_MOUNT_POINT = 4,
    FIELDS = 6,
};

struct mount {
    uint64_t id;
    const char *root;
    const char *point;
};

static const char *unescape(struct arena *arena, const char *field) {
    g_autofree char *text = g_strcompress(field);
    return arena_printf(arena, "%s", text);
}

/* The list is empty if /proc is not available. */
static GArray *list_mounts(struct arena *arena) {
    GArray *mounts = g_array_new(FALSE, FALSE, sizeof(struct mount));
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/mountinfo", &text, NULL, NULL))
        return mounts;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", FIELDS);
        if (g_strv_length(fields) < FIELDS)
            continue;
        struct mount mount = {g_ascii_strtoull(fields[FIELD_ID], NULL, 10),
                              unescape(arena, fields[FIELD_ROOT]),
                              unescape(arena, fields[FIELD_MOUNT_POINT])};
        g_array_append_val(mounts, mount);
    }
    return mounts;
}

bool path_is_within(const char *path, const char *folder) {
    size_t len = g_str_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, len) == 0 && (path[len] == '/' || path[len] == '\0');
}

/* Like realpath, but the end of the path need not exist. *existing gets the part that does. */
static const char *resolve(const char *path, struct arena *arena, const char **existing) {
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *canonical = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(canonical);
    if (real || g_str_equal(parent, canonical)) {
        *existing = arena_printf(arena, "%s", real ? real : canonical);
        return *existing;
    }
    g_autofree char *name = g_path_get_basename(canonical);
    g_autofree char *joined = g_canonicalize_filename(name, resolve(parent, arena, existing));
    return arena_printf(arena, "%s", joined);
}

/* Several file systems report their device number as their id. Such an id is left out, because a
 * reboot may change it. */
static bool name_file_system(int fd, struct arena *arena, const char **out, struct error *err) {
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) != 0 || fstat(fd, &status) != 0)
        return error_errno(err, "measure it");
    uint64_t id = (uint64_t)(uint32_t)system.f_fsid.__val[1] << 32;
    id |= (uint32_t)system.f_fsid.__val[0];
    if (id == status.st_dev)
        id = 0;
    struct xfs_geometry geometry = {0};
    if (system.f_type == XFS_SUPER_MAGIC && ioctl(fd, XFS_READ_GEOMETRY, &geometry) == 0)
        id = GUINT64_FROM_BE(geometry.uuid[0]);
    *out = arena_printf(arena, "%" PRIx32 "-%016" PRIx64, (uint32_t)system.f_type, id);
    return true;
}

/* Before Linux 5.8, statx gives no mount id, so the deepest mount above the path is taken. */
static struct mount find_mount(int fd, const char *path, struct arena *arena) {
    struct statx status = {0};
    bool has_id = statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) == 0 &&
                  (status.stx_mask & STATX_MNT_ID);
    g_autoptr(GArray) mounts = list_mounts(arena);
    struct mount found = {.root = "/", .point = "/"};
    for (size_t i = 0; i < mounts->len; i++) {
        struct mount mount = g_array_index(mounts, struct mount, i);
        if (path_is_within(path, mount.point) &&
            (has_id ? mount.id == status.stx_mnt_id : strlen(mount.point) >= strlen(found.point)))
            found = mount;
    }
    return found;
}

bool mount_locate(const char *path, struct arena *arena, struct place *out, struct error *err) {
    const char *existing;
    const char *real = resolve(path, arena, &existing);
    AUTO_FD fd = open(existing, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fd = open(existing, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", existing);
    if (!name_file_system(fd, arena, &out->file_system, err))
        return error_wrap(err, "%s", existing);
    struct mount mount = find_mount(fd, existing, arena);
    g_autofree char *inner = g_build_filename(mount.root, real + strlen(mount.point), NULL);
    out->inner_path = arena_printf(arena, "%s", inner);
    out->mount_point = mount.point;
    return true;
}

static bool is_mounted(const GArray *mounts, const char *point) {
    for (size_t i = 0; i < mounts->len; i++)
        if (g_str_equal(g_array_index(mounts, struct mount, i).point, point))
            return true;
    return false;
}

const char *mount_find_missing(const char *path, struct arena *arena) {
    const char *existing;
    const char *real = resolve(path, arena, &existing);
    g_autoptr(GArray) mounts = list_mounts(arena);
    FILE *table = mounts->len ? setmntent("/etc/fstab", "re") : NULL;
    if (!table)
        return NULL;
    const char *missing = NULL;
    struct mntent entry;
    char line[4 * KIB];
    while (!missing && getmntent_r(table, &entry, line, sizeof line)) {
        if (entry.mnt_dir[0] != '/')
            continue;
        g_autofree char *listed = g_canonicalize_filename(entry.mnt_dir, NULL);
        /* Skip mount points that are not above the path: resolving one could trigger an automount,
         * or hang on a server that is down. */
        if (g_str_equal(listed, "/") ||
            !(path_is_within(path, listed) || path_is_within(real, listed)))
            continue;
        const char *point = resolve(listed, arena, &existing);
        if (!is_mounted(mounts, point))
            missing = point;
    }
    endmntent(table);
    return missing;
}
