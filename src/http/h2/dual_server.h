/* dual_server.h: runs a front end for HTTP/1.1 and HTTP/2 on one socket. It looks at each client's
 * first bytes without taking them, and hands the connection to the server that speaks its version.
 */
#pragma once

#include "src/http/h1/server.h"

struct dual_server;

/* As http_server_start and http_server_stop. The front end may not divert, or ignore a body. */
MUST_USE bool dual_server_start(int listen_fd, struct http_limits limits,
                                struct certificate *certificate, struct front_end front_end,
                                struct dual_server **out, struct error *err);
void dual_server_stop(struct dual_server *server, uint64_t patience_ms);
