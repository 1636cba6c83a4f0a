#include "tests/unit/support/wire.h"

#include <dlfcn.h>
#include <signal.h>

/* The linker prefers this to OpenSSL's. Stretching a secret would take most of a test's time. */
int PKCS5_PBKDF2_HMAC(const char *pass, int passlen, const unsigned char *salt, int saltlen,
                      int iter G_GNUC_UNUSED, const EVP_MD *digest, int keylen,
                      unsigned char *out) {
    typeof(&PKCS5_PBKDF2_HMAC) original = dlsym(RTLD_NEXT, "PKCS5_PBKDF2_HMAC");
    return original(pass, passlen, salt, saltlen, 1, digest, keylen, out);
}

struct hello hello_of(uint64_t node_id) {
    return (struct hello){FORMAT_1, WIRE_CLUSTER, WIRE_CLUSTER, node_id, "", FORMAT_NEWEST};
}

struct endpoint endpoint_open(struct hello hello, const char *secret) {
    /* As in the server: OpenSSL may write to a connection that has ended. */
    signal(SIGPIPE, SIG_IGN);
    struct endpoint endpoint;
    assert_ok(listener_open("127.0.0.1:0", &endpoint.listener, &problem));
    if (!hello.address[0])
        g_strlcpy(hello.address, endpoint.listener.address, sizeof hello.address);
    endpoint.peers = peers_new(&hello, secret);
    return endpoint;
}

void endpoint_listen(const struct endpoint *endpoint) {
    peers_listen(endpoint->peers, endpoint->listener.fd);
}

void endpoint_close(struct endpoint *endpoint) {
    g_clear_pointer(&endpoint->peers, peers_free);
}

void endpoints_meet(const struct endpoint *first, const struct endpoint *second) {
    const struct hello *first_hello = peers_own_hello(first->peers);
    const struct hello *second_hello = peers_own_hello(second->peers);
    peers_introduce(first->peers, second_hello);
    eventually(peers_is_up(first->peers, second_hello->node_id));
    eventually(peers_is_up(second->peers, first_hello->node_id));
}
