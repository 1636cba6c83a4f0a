/* h2_internal.h holds the state of an HTTP/2 connection and its streams, which h2.c and h2_stream.c
 * share.
 *
 * Threads: The connection's lock protects every field that changes. The caller of either function
 * holds it. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "src/http/h2/h2.h"

struct h2_connection {
    struct h2_service *service;
    struct transport *transport;
    const struct sockaddr *client;
    int wake_fd; /* An eventfd that interrupts the poll of the connection's thread. */

    GMutex lock;
    GCond emptied;
    nghttp2_session *session;
    GQueue streams;
    GString *unsent;
    size_t unsent_start;
    uint64_t active_at_ms; /* When it last had a running request. */
    bool is_going_away;    /* A GOAWAY is submitted, though perhaps not sent yet. */
    bool is_broken;
};

/* A stream is freed once it is closed and its thread is no longer running. */
struct h2_stream {
    struct h2_connection *connection;
    GList link;
    int32_t id;
    bool is_running;
    bool is_closed;
    GCond changed;

    struct exchange *exchange;
    struct slice target;
    size_t header_bytes;
    GString *input;
    bool has_input_ended;
    struct slice output; /* Borrowed from the stream's thread, which waits until it is empty. */
    bool is_output_last;
};

/* Sends what the socket takes at once, and leaves the rest to the connection's thread. */
void h2_flush(struct h2_connection *connection);
void h2_stream_free_if_done(struct h2_stream *stream);
