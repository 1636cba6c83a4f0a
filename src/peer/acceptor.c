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

static struct arrival take_out(struct lobby *lobby, size_t position) {
    struct arrival *place = &lobby->silent[position];
    struct arrival taken = *place;
    memmove(place, place + 1, (--lobby->count - position) * sizeof *place);
    return taken;
}

static void close_oldest(struct lobby *lobby) {
    close(take_out(lobby, 0).fd);
}

static void accept_one(struct lobby *lobby) {
    struct sockaddr_storage from;
    socklen_t len = sizeof from;
    struct arrival arrival = {.accepted_ms = clock_monotonic_ms()};
    arrival.fd =
        accept4(lobby->listen_fd, (struct sockaddr *)&from, &len, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (arrival.fd < 0) {
        if (errno == EMFILE || errno == ENFILE)
            clock_sleep(ACCEPT_RETRY_MS);
        return;
    }
    getnameinfo((struct sockaddr *)&from, len, arrival.host, sizeof arrival.host, NULL, 0,
                NI_NUMERICHOST);
    if (lobby->count == LOBBY_CONNECTIONS_MAX)
        close_oldest(lobby);
    lobby->silent[lobby->count++] = arrival;
}

bool lobby_next(struct lobby *lobby, struct arrival *out) {
    struct pollfd watched[LOBBY_CONNECTIONS_MAX + 1];
    size_t count = lobby->count;
    for (size_t i = 0; i <= count; i++)
        watched[i] =
            (struct pollfd){i < count ? lobby->silent[i].fd : lobby->listen_fd, .events = POLLIN};
    poll(watched, count + 1, count ? POLL_MS : -1);
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents) {
            *out = take_out(lobby, i);
            return true;
        }
    }
    while (lobby->count && clock_monotonic_ms() - lobby->silent[0].accepted_ms > LOBBY_PATIENCE_MS)
        close_oldest(lobby);
    if (watched[count].revents)
        accept_one(lobby);
    return false;
}

void lobby_release(struct lobby *lobby) {
    while (lobby->count)
        close_oldest(lobby);
}
