/* A one-thread S3 load generator for a server on 127.0.0.1, light enough to share two cores with
 * it. One read in 16 is compared byte for byte. It prints one line of JSON, and exits 1 on any
 * wrong answer. */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "scripts/bench/content.h"
#include "scripts/bench/signer.h"
#include "scripts/bench/wire.h"

#define USAGE \
    "usage: s3load [OPTION...] PORT OP BUCKET SIZE OBJECTS CONNECTIONS SECONDS\n" \
    "  mkbucket; put and delete walk the objects until done or out of time; get, head, range\n" \
    "  (64 KiB) and list (1000 keys) pick at random; page lists the first 1000. The keys are\n" \
    "  in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.\n" \
    "  -c        compressible content\n" \
    "  -d TEXT   the delimiter of a page\n" \
    "  -f FIRST  the number of the first object\n" \
    "  -k        all objects have the same key\n" \
    "  -n        keys in three levels of 16 folders each\n" \
    "  -o        reads walk the objects too, so that each is read once\n" \
    "  -s        signed payloads, which are hashed before the clock starts\n" \
    "  -t        TLS\n" \
    "  -u        no read is compared"

enum {
    HEAD_MAX = 8192,
    RANGE = 64 << 10,
    PAGE = 1000,
    STALL_MS = 60000
};
enum op {
    MKBUCKET,
    PUT,
    GET,
    HEAD,
    RANGED,
    LIST,
    FIRST_PAGE,
    DELETE,
    OPS
};
static const char *const OP_NAME[] = {"mkbucket", "put",  "get",  "head",
                                      "range",    "list", "page", "delete"};
static const char *const METHOD[] = {"PUT", "PUT", "GET", "HEAD", "GET", "GET", "GET", "DELETE"};

struct conn {
    struct wire wire;
    int status;
    uint64_t object, offset; /* offset: the next body byte to make or to check */
    uint64_t to_send, to_read;
    size_t out_at, out_end, head_len;
    bool in_body, chunked, check, closing;
    double began;
    char tail[5], head[HEAD_MAX + 1], out[HEAD_MAX + WINDOW];
};

static enum op op;
static const char *bucket;
static const char *delimiter = "";
static int poller;
static bool is_text, has_one_key, is_nested, reads_once, signs_payloads, uses_tls, is_unchecked;
static struct payload_hash *payload_hashes;
static uint64_t size, first_object, objects, issued, finished, errors;
static double deadline;
static float *latencies;
static size_t latencies_cap;
static struct signer signer;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static void hash_payloads(void) {
    payload_hashes = calloc(objects, sizeof *payload_hashes);
    if (!payload_hashes)
        err(1, "keep the payloads' hashes");
    for (uint64_t i = 0; i < objects; i++)
        payload_hashes[i] = signer_hash_payload(first_object + i, size);
}

static size_t write_head(struct conn *c) {
    char path[160];
    char query[80] = "";
    char extra[80] = "";
    if (op == MKBUCKET || op == LIST || op == FIRST_PAGE)
        sprintf(path, "/%.63s", bucket);
    else if (has_one_key)
        sprintf(path, "/%.63s/key", bucket);
    else if (is_nested)
        sprintf(path, "/%.63s/%lx/%lx/%lx/%016lx", bucket, mix(c->object) >> 60,
                mix(c->object) >> 56 & 15, mix(c->object) >> 52 & 15, mix(c->object));
    else
        sprintf(path, "/%.63s/%016lx", bucket, mix(c->object));
    /* From the lower half of the key space, so that pages are full. */
    if (op == LIST)
        sprintf(query, "list-type=2&max-keys=%d&start-after=%016lx", PAGE, mix(c->object) >> 1);
    if (op == FIRST_PAGE)
        sprintf(query, "delimiter=%.16s&list-type=2", delimiter);
    if (op == PUT || op == MKBUCKET)
        sprintf(extra, "Content-Length: %lu\r\n", c->to_send);
    if (op == RANGED)
        sprintf(extra, "Range: bytes=%lu-%lu\r\n", c->offset, c->offset + RANGE - 1);
    const char *hash =
        payload_hashes ? payload_hashes[c->object - first_object].hex : "UNSIGNED-PAYLOAD";
    return signer_write_head(&signer, METHOD[op], path, query, extra, hash, c->out);
}

static void dial(struct conn *c) {
    wire_dial(&c->wire, signer.port, uses_tls);
    struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = c}};
    epoll_ctl(poller, EPOLL_CTL_ADD, c->wire.fd, &event);
}

static void send_some(struct conn *c) {
    while (c->out_at < c->out_end || c->to_send) {
        if (c->out_at == c->out_end)
            c->out_at = c->out_end = 0;
        if (c->to_send && c->out_at == 0 && c->out_end <= HEAD_MAX) {
            size_t n = c->to_send < WINDOW ? c->to_send : WINDOW;
            memcpy(c->out + c->out_end, content_at(c->object, c->offset, n), n);
            c->out_end += n;
            c->offset += n;
            c->to_send -= n;
        }
        size_t n = wire_send(&c->wire, c->out + c->out_at, c->out_end - c->out_at);
        if (n == 0)
            return;
        c->out_at += n;
    }
}

static void begin(struct conn *c) {
    bool walks = op == MKBUCKET || op == PUT || op == DELETE || reads_once;
    c->began = now();
    if (c->began > deadline || (walks && issued == objects)) {
        wire_close(&c->wire);
        return;
    }
    c->object = first_object + (walks ? issued : mix(issued) % objects);
    c->offset = op == RANGED ? mix(~issued) % (size - RANGE + 1) : 0;
    c->to_send = op == PUT ? size : 0;
    c->check = (op == GET || op == RANGED) && issued % 16 == 0 && !is_unchecked;
    c->in_body = false;
    c->head_len = c->out_at = 0;
    c->out_end = write_head(c);
    issued++;
    send_some(c);
}

static void wrong(const struct conn *c, const char *what) {
    if (errors++ == 0)
        warnx("%s: %s\n%.400s", OP_NAME[op], what, c->head);
}

static void parse_head(struct conn *c) {
    const char *length = strcasestr(c->head, "\r\ncontent-length:");
    c->status = (int)strtol(c->head + 9, NULL, 10);
    c->chunked = strcasestr(c->head, "\r\ntransfer-encoding: chunked");
    c->closing = strcasestr(c->head, "\r\nconnection: close");
    c->to_read = length ? strtoull(length + 17, NULL, 10) : 0;
    if (c->status / 100 != 2)
        wrong(c, "refused");
    else if ((op == GET || op == HEAD || op == RANGED) &&
             c->to_read != (op == RANGED ? RANGE : size))
        wrong(c, "wrong length");
    else if (op == LIST && !c->chunked && c->to_read < (uint64_t)PAGE * 100)
        wrong(c, "short page");
    if (op == HEAD) {
        c->to_read = 0;
        c->chunked = false;
    }
    memset(c->tail, 0, sizeof c->tail);
    c->in_body = true;
}

/* Returns true once the body is complete. */
static bool take_body(struct conn *c, const char *bytes, size_t n) {
    if (c->chunked) {
        size_t keep = n < 5 ? n : 5;
        memmove(c->tail, c->tail + keep, 5 - keep);
        memcpy(c->tail + 5 - keep, bytes + n - keep, keep);
        return !memcmp(c->tail, "0\r\n\r\n", 5);
    }
    if (c->check && memcmp(bytes, content_at(c->object, c->offset, n), n) != 0)
        wrong(c, "wrong bytes");
    c->offset += n;
    c->to_read -= n;
    return c->to_read == 0;
}

static void finish(struct conn *c) {
    if (finished == latencies_cap) {
        latencies_cap += 1 << 20;
        latencies = reallocarray(latencies, latencies_cap, sizeof *latencies);
        if (!latencies)
            err(1, "keep the latencies");
    }
    latencies[finished++] = (float)(now() - c->began);
    if (c->closing) {
        wire_close(&c->wire);
        dial(c);
    }
    begin(c);
}

static void receive_some(struct conn *c) {
    static char body[WINDOW];
    for (;;) {
        size_t n = c->in_body ? wire_receive(&c->wire, body, WINDOW, c->check || c->chunked)
                              : wire_receive(&c->wire, c->head + c->head_len,
                                             HEAD_MAX - c->head_len, true);
        if (n == 0)
            return;
        const char *bytes = body;
        if (!c->in_body) {
            c->head_len += n;
            c->head[c->head_len] = 0;
            char *end = strstr(c->head, "\r\n\r\n");
            if (!end)
                continue;
            end[2] = 0;
            bytes = end + 4;
            n = (size_t)(c->head + c->head_len - bytes);
            parse_head(c);
        }
        if (take_body(c, bytes, n)) {
            finish(c);
            return;
        }
    }
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void read_options(int argc, char **argv) {
    for (int letter; (letter = getopt(argc, argv, "cd:f:knostu")) != -1;) {
        if (letter == '?')
            errx(2, USAGE);
        if (letter == 'd')
            delimiter = optarg;
        if (letter == 'f')
            first_object = strtoull(optarg, NULL, 10);
        is_text |= letter == 'c';
        has_one_key |= letter == 'k';
        is_nested |= letter == 'n';
        reads_once |= letter == 'o';
        signs_payloads |= letter == 's';
        uses_tls |= letter == 't';
        is_unchecked |= letter == 'u';
    }
}

int main(int argc, char **argv) {
    read_options(argc, argv);
    argc -= optind - 1;
    argv += optind - 1;
    const char *secret = getenv("AWS_SECRET_ACCESS_KEY");
    const char *access_key = getenv("AWS_ACCESS_KEY_ID");
    while (argc == 8 && op < OPS && strcmp(argv[2], OP_NAME[op]) != 0)
        op++;
    if (argc != 8 || op == OPS || !secret || !access_key)
        errx(2, USAGE);
    bucket = argv[3];
    size = strtoull(argv[4], NULL, 10);
    objects = strtoull(argv[5], NULL, 10);
    size_t connections = strtoul(argv[6], NULL, 10);
    if (!objects || !connections || (op == RANGED && size < RANGE))
        errx(2, "OBJECTS and CONNECTIONS must be positive, and SIZE at least one range");
    content_init(size, is_text);
    if (signs_payloads && op == PUT)
        hash_payloads();
    signer_init(&signer, (int)strtol(argv[1], NULL, 10), access_key, secret);
    signal(SIGPIPE, SIG_IGN);

    poller = epoll_create1(0);
    struct conn *conns = calloc(connections, sizeof *conns);
    if (!conns)
        err(1, "make the connections");
    for (size_t i = 0; i < connections; i++)
        dial(&conns[i]);
    double began = now();
    deadline = began + strtod(argv[7], NULL);
    for (size_t i = 0; i < connections; i++)
        begin(&conns[i]);
    while (finished < issued) {
        struct epoll_event events[64];
        int ready = epoll_wait(poller, events, 64, STALL_MS);
        if (ready == 0)
            errx(1, "%s: no answer in %d s", OP_NAME[op], STALL_MS / 1000);
        for (int i = 0; i < ready; i++) {
            struct conn *c = events[i].data.ptr;
            if (c->wire.fd >= 0)
                send_some(c);
            if (c->wire.fd >= 0 && events[i].events & ~(uint32_t)EPOLLOUT)
                receive_some(c);
        }
    }
    double seconds = now() - began;
    if (!finished)
        errx(1, "no request was made");
    qsort(latencies, finished, sizeof *latencies, by_value);
    printf("{\"ops\": %lu, \"seconds\": %.3f, \"per_s\": %.1f, \"p50_ms\": %.3f, "
           "\"p99_ms\": %.3f, \"errors\": %lu}\n",
           finished, seconds, (double)finished / seconds, latencies[finished / 2] * 1e3,
           latencies[finished * 99 / 100] * 1e3, errors);
    return errors != 0;
}
