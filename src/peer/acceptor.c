#include "src/peer/acceptor.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"

enum {
    POLL_MS = 1000,
    ACCEPT_RETRY_MS = 50,
};

static struct arrival remove_at(struct acceptor *acceptor, size_t position) {
    struct arrival *place = &acceptor->silent[position];
    struct arrival taken = *place;
    memmove(place, place + 1, (--acceptor->count - position) * sizeof *place);
    return taken;
}

static void close_oldest(struct acceptor *acceptor) {
    close(remove_at(acceptor, 0).fd);
}

static void accept_one(struct acceptor *acceptor) {
    struct sockaddr_storage from;
    socklen_t len = sizeof from;
    struct arrival arrival = {.accepted_ms = clock_monotonic_ms()};
    arrival.fd =
        accept4(acceptor->listen_fd, (struct sockaddr *)&from, &len, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (arrival.fd < 0) {
        if (errno == EMFILE || errno == ENFILE)
            clock_sleep(ACCEPT_RETRY_MS);
        return;
    }
    getnameinfo((struct sockaddr *)&from, len, arrival.host, sizeof arrival.host, NULL, 0,
                NI_NUMERICHOST);
    if (acceptor->count == ACCEPTOR_CONNECTIONS_MAX)
        close_oldest(acceptor);
    acceptor->silent[acceptor->count++] = arrival;
}

bool acceptor_next(struct acceptor *acceptor, struct arrival *out) {
    struct pollfd watched[ACCEPTOR_CONNECTIONS_MAX + 1];
    size_t count = acceptor->count;
    for (size_t i = 0; i <= count; i++)
        watched[i] = (struct pollfd){i < count ? acceptor->silent[i].fd : acceptor->listen_fd,
                                     .events = POLLIN};
    poll(watched, count + 1, count ? POLL_MS : -1);
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents) {
            *out = remove_at(acceptor, i);
            return true;
        }
    }
    while (acceptor->count &&
           clock_monotonic_ms() - acceptor->silent[0].accepted_ms > ACCEPTOR_PATIENCE_MS)
        close_oldest(acceptor);
    if (watched[count].revents)
        accept_one(acceptor);
    return false;
}

void acceptor_release(struct acceptor *acceptor) {
    while (acceptor->count)
        close_oldest(acceptor);
}
