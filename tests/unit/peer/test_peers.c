/* Who may talk to whom, and calls over real connections. */
#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include "src/peer/call.h"
#include "tests/unit/support/wire.h"

enum {
    CALLER = 1,
    CALLEE = 2,
    PATIENCE_MS = 60000,
};

static void assert_cause(const char *part) {
    ck_assert_msg(strstr(problem.cause, part), "not \"%s\": %s", part, problem.cause);
}

/* The judge is of the cluster 0xc2, which a recovery has made of 0xc1. */
static const struct {
    struct hello other;
    const char *cause; /* NULL if it is accepted. */
} hellos[] = {
    {{FORMAT_2, 0xc2, 0xc1, 2, "", FORMAT_2}, NULL},
    {{FORMAT_2, 0, 0, 2, "", FORMAT_2}, NULL},
    {{FORMAT_1, 0xc2, 0xc1, 2, "", FORMAT_2}, NULL},
    {{FORMAT_2, 0xc2, 0xc1, 2, "", FORMAT_2 + 1}, NULL},
    {{FORMAT_1, 0xc2, 0xc1, 2, "", FORMAT_1}, "upgrade th"},
    {{FORMAT_NEWEST + 1, 0xc2, 0xc1, 2, "", FORMAT_NEWEST + 1}, "upgrade th"},
    {{FORMAT_NEWEST + 1, 0, 0, 2, "", FORMAT_NEWEST + 1}, "upgrade th"},
    {{FORMAT_NEWEST + 1, 0xd1, 0xd1, 2, "", FORMAT_NEWEST + 1}, "upgrade th"},
    {{FORMAT_2, 0xd1, 0xd1, 2, "", FORMAT_2}, "another cluster, 00000000000000"},
    {{FORMAT_2, 0xc1, 0xc1, 2, "", FORMAT_2}, "since a recovery"},
};

static void assert_judged(const struct hello *own, const struct hello *other, const char *cause) {
    if (!cause) {
        assert_ok(hello_check_compatible(own, other, &problem));
        return;
    }
    assert_fails(hello_check_compatible(own, other, &problem), ERR_ACCESS_DENIED);
    assert_cause(cause);
}

TEST_EACH(both_sides_judge_a_hello_alike_and_say_why, hellos) {
    struct hello own = {FORMAT_2, 0xc2, 0xc1, 1, "", FORMAT_2};
    assert_judged(&own, &hellos[_i].other, hellos[_i].cause);
    assert_judged(&hellos[_i].other, &own, hellos[_i].cause);
}

static struct endpoint caller;
static struct endpoint callee;
static sem_t may_answer;
static sem_t has_begun;

/* Each byte of the request asks for a piece of that many KiB. The answer names the caller. */
static bool send_pieces(void *context G_GNUC_UNUSED, struct peer_request *request,
                        struct error *err) {
    bool sent = true;
    while (sent && cursor_has_more(&request->body)) {
        uint32_t size = (uint32_t)cursor_fixed(&request->body, 1);
        sent = peer_request_send_piece(request, noise(size, size * KIB), err);
    }
    arena_release(&scratch);
    codec_put_varint(request->answer, request->from);
    return sent;
}

static bool refuse(void *context G_GNUC_UNUSED, struct peer_request *request G_GNUC_UNUSED,
                   struct error *err) {
    return error_set(err, ERR_DISK_FULL, "no room here");
}

static bool stall(void *context G_GNUC_UNUSED, struct peer_request *request G_GNUC_UNUSED,
                  struct error *err G_GNUC_UNUSED) {
    sem_post(&has_begun);
    sem_wait(&may_answer);
    return true;
}

static void open_pair(struct hello callees_hello, const char *callees_secret) {
    caller = endpoint_open(hello_of(CALLER), WIRE_SECRET);
    callee = endpoint_open(callees_hello, callees_secret);
    peers_handle(callee.peers, CALL_FETCH, send_pieces, NULL);
    peers_handle(callee.peers, CALL_ANCHOR, refuse, NULL);
    peers_handle(callee.peers, CALL_PROBE, stall, NULL);
    endpoint_listen(&caller);
    endpoint_listen(&callee);
}

static void connect_pair(void) {
    sem_init(&may_answer, 0, 0);
    sem_init(&has_begun, 0, 0);
    open_pair(hello_of(CALLEE), WIRE_SECRET);
    endpoints_meet(&caller, &callee);
}

static void close_pair(void) {
    endpoint_close(&caller);
    endpoint_close(&callee);
}

#define PAIR_TEST(name) TEST_WITH(name, .runs = 1, .set_up = connect_pair, .tear_down = close_pair)

static const struct {
    struct hello hello;
    const char *secret;
    const char *cause;
} strangers[] = {
    {{FORMAT_2, WIRE_CLUSTER, WIRE_CLUSTER, CALLEE, "", FORMAT_2},
     "another",
     "TALUS_CLUSTER_SECRET"},
    {{FORMAT_NEWEST + 1, WIRE_CLUSTER, WIRE_CLUSTER, CALLEE, "", FORMAT_NEWEST + 1},
     WIRE_SECRET,
     "version"},
    {{FORMAT_2, 0xd1, 0xd1, CALLEE, "", FORMAT_2}, WIRE_SECRET, "another cluster"},
};

TEST_WITH(a_stranger_is_refused_with_a_cause_that_says_why, .runs = G_N_ELEMENTS(strangers),
          .tear_down = close_pair) {
    open_pair(strangers[_i].hello, strangers[_i].secret);
    struct hello answer;
    eventually(peers_inquire(caller.peers, callee.listener.address, &answer, &problem) ||
               !strstr(problem.cause, "silent"));
    ck_assert_int_eq(problem.code, ERR_ACCESS_DENIED);
    assert_cause(strangers[_i].cause);

    peers_introduce(caller.peers, peers_own_hello(callee.peers));
    eventually(peers_status(caller.peers, CALLEE).changes > 0);
    ck_assert(!peers_is_up(caller.peers, CALLEE));
    ck_assert_ptr_null(peers_find(callee.peers, CALLER));
}

PAIR_TEST(another_node_at_the_address_of_a_member_is_not_taken_for_it) {
    struct peer_name gone = {CALLEE + 1, callee.listener.address};
    peers_set_members(caller.peers, &gone, 1, 1);
    eventually(peers_status(caller.peers, gone.id).changes > 0);
    ck_assert(!peers_is_up(caller.peers, gone.id));
}

static bool try_begin(struct call *call, enum frame_kind kind, struct slice body) {
    return call_begin(call, caller.peers, CALLEE, kind, body, &problem);
}

/* False only if the connection failed. */
static bool try_pieces(struct slice sizes) {
    AUTO_CALL call = {0};
    struct cursor body;
    if (!try_begin(&call, CALL_FETCH, sizes))
        return false;
    for (size_t i = 0; i < sizes.len; i++) {
        uint8_t size = (uint8_t)sizes.ptr[i];
        if (!call_next(&call, &body, &problem))
            return false;
        ck_assert(!call.is_answered && body.rest.ptr);
        assert_same_bytes(body.rest, noise(size, size * KIB));
    }
    if (!call_next(&call, &body, &problem))
        return false;
    ck_assert(call.is_answered && cursor_varint(&body) == CALLER && cursor_done(&body));
    return true;
}

/* Empty, small, about one TLS record, and larger than the buffer that a channel keeps. */
PAIR_TEST(the_pieces_of_an_answer_arrive_whole_and_in_order) {
    eventually(try_pieces(from_hex("00 01 0f 10 11 ff 00 01")));
}

PAIR_TEST(an_answer_that_was_left_unread_does_not_reach_the_next_call) {
    struct call call = {0};
    eventually(try_begin(&call, CALL_FETCH, from_hex("02 02")));
    call_end(&call);
    eventually(try_pieces(from_hex("01")));
}

/* Returns whether the failure is the callee's, rather than the connection's. */
static bool is_refused(enum frame_kind kind) {
    AUTO_CALL call = {0};
    struct cursor body;
    if (!try_begin(&call, kind, NO_SLICE))
        return false;
    ck_assert(!call_next(&call, &body, &problem));
    return call.is_answered;
}

PAIR_TEST(the_failure_of_a_handler_reaches_the_caller_with_its_code) {
    eventually(is_refused(CALL_ANCHOR));
    ck_assert_int_eq(problem.code, ERR_DISK_FULL);
    assert_cause("no room here");
    eventually(is_refused(FIRST_NOTICE - 1));
    assert_cause("unknown");
}

static void *stop_callee(void *data) {
    peers_stop(callee.peers);
    return data;
}

/* The cause tells this from running out of patience. */
PAIR_TEST(a_call_fails_at_once_when_the_other_node_stops) {
    AUTO_CALL call = {0};
    eventually(try_begin(&call, CALL_PROBE, NO_SLICE));
    sem_wait(&has_begun);
    GThread *stopper = g_thread_new("stop", stop_callee, NULL);
    struct cursor body;
    assert_fails(call_next(&call, &body, &problem), ERR_NO_QUORUM);
    ck_assert_msg(!strstr(problem.cause, "silent"), "%s", problem.cause);
    sem_post(&may_answer);
    g_thread_join(stopper);

    eventually(!peers_is_up(caller.peers, CALLEE));
    assert_fails(try_begin(&call, CALL_FETCH, NO_SLICE), ERR_NO_QUORUM);
    assert_cause("it is down");
    ck_assert(!peers_post(caller.peers, CALLEE, NOTICE_COMMIT, SLICE("lost")));
}

/* A channel would not send this, so it is written below one. */
static void *announce_oversized_frame(void *session) {
    char header[5] = {0};
    codec_store(header, FRAME_BYTES_MAX + 1, 4);
    SSL_write(session, header, sizeof header);
    OPENSSL_thread_stop();
    return NULL;
}

TEST(a_frame_over_the_limit_is_refused_before_its_body) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    ck_assert_int_eq(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    struct tls *tls = tls_new(WIRE_SECRET);
    SSL *session = tls_dial(tls, ends[1], 0);
    GThread *sender = g_thread_new("sender", announce_oversized_frame, session);
    struct connection_set set = {0};
    struct connection *connection;
    assert_ok(connection_accept(tls, &set, ends[0], PATIENCE_MS, &connection, &problem));
    g_thread_join(sender);
    SSL_free(session);
    close(ends[1]);

    enum frame_kind kind;
    struct slice body;
    assert_fails(connection_receive(connection, &kind, &body, &problem), ERR_NO_QUORUM);
    assert_cause("a frame of 67108865 bytes");
    connection_close(connection);
    tls_free(tls);
}
