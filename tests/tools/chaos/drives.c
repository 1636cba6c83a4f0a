#include "tests/tools/chaos/drives.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HANG_POLL_US = 20000
};

static struct path mounts;
static struct path disks;

__attribute__((constructor)) static void find_folders(void) {
    const char *folder = getenv("CHAOS_FOLDER");
    if (!folder)
        give_up("CHAOS_FOLDER is not set");
    snprintf(mounts.text, PATH_MAX, "%s/drives/", folder);
    snprintf(disks.text, PATH_MAX, "%s/disks/", folder);
}

/* Returns the rest of the path, or NULL if it is not below the folder. */
static const char *below(const struct path *folder, const char *path) {
    size_t len = strlen(folder->text);
    return len && strncmp(path, folder->text, len) == 0 ? path + len : NULL;
}

struct path drives_resolve(const char *path) {
    const char *name = below(&mounts, path);
    const char *rest = path;
    struct path resolved = {""};
    if (name) {
        struct path mount;
        const char *end = strchrnul(name, '/');
        snprintf(mount.text, PATH_MAX, "%.*s", (int)(end - path), path);
        if (readlink(mount.text, resolved.text, PATH_MAX - 1) > 0)
            rest = end;
    }
    size_t len = strlen(resolved.text);
    snprintf(resolved.text + len, PATH_MAX - len, "%s", rest);
    return resolved;
}

bool drives_hold(const char *path) {
    return below(&disks, path) != NULL;
}

enum disk_fault drives_fault_of_path(const char *path) {
    if (!control->has_faulty_disks)
        return FAULT_NONE;
    struct path resolved = drives_resolve(path);
    const char *name = below(&disks, resolved.text);
    unsigned long number = name ? strtoul(name, NULL, 10) : ULONG_MAX;
    return number < sizeof control->disk_faults ? control->disk_faults[number] : FAULT_NONE;
}

enum disk_fault drives_fault_of_fd(int fd) {
    if (!control->has_faulty_disks)
        return FAULT_NONE;
    char link[64];
    struct path target = {""};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, target.text, PATH_MAX - 1) > 0 ? drives_fault_of_path(target.text)
                                                         : FAULT_NONE;
}

static bool admit(enum disk_fault fault, enum disk_access access) {
    bool fails = fault == FAULT_DEAD || (fault == FAULT_WRITES && access == DISK_WRITE) ||
                 (fault == FAULT_SYNCS && access == DISK_SYNC);
    if (fails)
        errno = EIO;
    return !fails;
}

bool drives_admit_path(const char *path, enum disk_access access) {
    enum disk_fault fault;
    while ((fault = drives_fault_of_path(path)) == FAULT_HANGS)
        usleep(HANG_POLL_US);
    return admit(fault, access);
}

bool drives_admit_fd(int fd, enum disk_access access) {
    enum disk_fault fault;
    while ((fault = drives_fault_of_fd(fd)) == FAULT_HANGS)
        usleep(HANG_POLL_US);
    return admit(fault, access);
}
