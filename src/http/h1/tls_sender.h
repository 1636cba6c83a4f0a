/* tls_sender.h sends a TLS session's records. While more of a reply is sure to follow at once, it
 * lets the kernel gather them into full packets, instead of one packet for each record of 16 KiB.
 *
 * Invariants: The last record of what was announced is never held back.
 *
 * Threads: One thread at a time may use a sender. */
#pragma once

#include <stddef.h>

struct tls_sender {
    int fd;
    size_t due_bytes;
};

/* The sender must outlive the gnutls_session_t, and must not move. */
void tls_sender_attach(struct tls_sender *sender, void *session, int fd);

/* Announces that at least `len` bytes are about to be sent without a pause. */
static inline void tls_sender_expect(struct tls_sender *sender, size_t len) {
    sender->due_bytes = len;
}
