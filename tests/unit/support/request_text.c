#include "tests/unit/support/request_text.h"

#include "tests/unit/support/unit.h"

void request_from_text(struct http_request *request, const char *method, const char *target,
                       const char *headers) {
    http_request_init(request);
    request->method = slice_of(method);
    for (struct slice rest = slice_of(headers); rest.ptr;) {
        struct slice line = slice_split(&rest, '\n');
        struct slice name = slice_split(&line, ':');
        http_add_header(request, name, line);
    }
    assert_ok(http_finish_headers(request, &problem));
    assert_ok(http_parse_target(request, slice_of(target), &problem));
}
