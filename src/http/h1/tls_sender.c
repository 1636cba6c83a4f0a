#include "src/http/h1/tls_sender.h"

#include <gnutls/gnutls.h>
#include <sys/socket.h>

/* A record is longer than its plain bytes, so the count runs out early rather than late. */
static ssize_t push(void *context, const giovec_t *pieces, int count) {
    struct tls_sender *sender = context;
    size_t len = 0;
    for (int i = 0; i < count; i++)
        len += pieces[i].iov_len;
    struct msghdr message = {.msg_iov = (struct iovec *)pieces, .msg_iovlen = (size_t)count};
    ssize_t sent =
        sendmsg(sender->fd, &message, MSG_NOSIGNAL | (len < sender->due_bytes ? MSG_MORE : 0));
    if (sent > 0)
        sender->due_bytes -= (size_t)sent < sender->due_bytes ? (size_t)sent : sender->due_bytes;
    return sent;
}

void tls_sender_attach(struct tls_sender *sender, void *session, int fd) {
    *sender = (struct tls_sender){.fd = fd};
    void *receiver;
    void *old_sender;
    gnutls_transport_get_ptr2(session, &receiver, &old_sender);
    gnutls_transport_set_ptr2(session, receiver, sender);
    gnutls_transport_set_vec_push_function(session, push);
}
