/* The most that any server on libmicrohttpd could do under s3load. It checks no signature and
 * stores nothing: a PUT is only hashed, and a read gets as many bytes from memory as the
 * last PUT had. */
#include <arpa/inet.h>
#include <err.h>
#include <microhttpd.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: ceiling PORT threads|epoll"

enum {
    CONNECTION_BYTES = 72 << 10,
    RANGE_BYTES = 64 << 10,
    OBJECT_BYTES_MAX = 16 << 20,
};

struct upload {
    MD5_CTX md5;
    SHA256_CTX sha256;
    size_t size;
};

static char object[OBJECT_BYTES_MAX];
static _Atomic size_t object_size;

static enum MHD_Result answer(struct MHD_Connection *connection, size_t size) {
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, object, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *len, void **state) {
    (void)context;
    (void)url;
    (void)version;
    struct upload *upload = *state;
    if (!upload) {
        upload = *state = calloc(1, sizeof *upload);
        return upload && MD5_Init(&upload->md5) && SHA256_Init(&upload->sha256) ? MHD_YES : MHD_NO;
    }
    if (*len) {
        MD5_Update(&upload->md5, bytes, *len);
        SHA256_Update(&upload->sha256, bytes, *len);
        upload->size += *len;
        *len = 0;
        return MHD_YES;
    }
    if (upload->size && upload->size <= sizeof object)
        object_size = upload->size;
    free(upload);
    if (MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_RANGE))
        return answer(connection, RANGE_BYTES);
    bool is_read = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    return answer(connection, is_read ? object_size : 0);
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, USAGE);
    struct sockaddr_in address = {
        AF_INET, htons((uint16_t)strtol(argv[1], NULL, 10)), {htonl(INADDR_LOOPBACK)}, {0}};
    bool uses_epoll = strcmp(argv[2], "epoll") == 0;
    memset(object, 'x', sizeof object);
    unsigned flags = uses_epoll ? MHD_USE_EPOLL_INTERNAL_THREAD
                                : MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD;
    unsigned loops = uses_epoll ? (unsigned)sysconf(_SC_NPROCESSORS_ONLN) : 0;
    if (!MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL, MHD_OPTION_SOCK_ADDR, &address,
                          MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
                          MHD_OPTION_THREAD_POOL_SIZE, loops, MHD_OPTION_END))
        errx(1, "cannot start the server");
    pause();
}
