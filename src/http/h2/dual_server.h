/* dual_server.h serves HTTP/1.1 and HTTP/2 on one socket, for the KV front end. It peeks at each
 * client's first bytes, and hands the connection to the server for that version.
 *
 * Threads: One thread accepts connections. Each connection then has a thread of its own. */
#pragma once

#include "src/http/h1/server.h"

struct dual_server;

/* These work as http_server_start and http_server_stop do. The front end must not use `divert` or
 * set `ignores_body`. */
MUST_USE bool dual_server_start(int listen_fd, struct http_limits limits,
                                struct certificate *certificate, struct front_end front_end,
                                struct dual_server **out, struct error *err);
void dual_server_stop(struct dual_server *server, uint64_t patience_ms);
