/* threads.c: a library for LD_PRELOAD. While the file that NO_THREADS_FILE names exists, no thread
 * can be made, as at a cgroup's limit of tasks. A number in the file lets that many more be made.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool may_create(void) {
    static atomic_long asked;
    const char *path = getenv("NO_THREADS_FILE");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return true;
    char text[16] = "";
    bool has_number = read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return has_number && asked++ < strtol(text, NULL, 10);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg) {
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    return may_create() ? create(newthread, attr, start_routine, arg) : EAGAIN;
}
