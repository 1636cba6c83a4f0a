/* form_data.h parses a multipart/form-data body as it arrives, for uploads by HTML form. The body
 * has some fields, and then one file, which is the part named "file". Parts after the file are
 * skipped. The parser does no I/O.
 *
 * Invariants: The outcome is the same however the body is split. Parsing takes time in proportion
 * to the body, and memory in proportion to the limits below. The file is complete only once
 * multipart_end has succeeded.
 *
 * Threads: One thread at a time may use a parser. */
#pragma once

#include "src/http/request.h"

enum {
    MULTIPART_BOUNDARY_BYTES_MAX = 70,
    MULTIPART_LINE_BYTES_MAX = 4 * KIB, /* Of a part's header. */
    /* These two limits count boundaries and headers too. */
    MULTIPART_BYTES_BEFORE_FILE_MAX = 20 * KIB,
    MULTIPART_BYTES_AFTER_FILE_MAX = 1 * MIB,
};

struct multipart;

/* `content_type` is the request's. The arena must outlive the parser. */
MUST_USE bool multipart_open(struct slice content_type, struct arena *arena, struct multipart **out,
                             struct error *err);
/* Accepts NULL. */
void multipart_free(struct multipart *parser);

/* Consumes *input until it is empty, the file starts, or *data holds some of the file's bytes.
 * Those bytes are valid as long as both the input and the parser are. After a failure, only
 * multipart_free may be called. */
MUST_USE bool multipart_read(struct multipart *parser, struct slice *input, struct slice *data,
                             struct error *err);
/* Fails unless there was a file, and the closing boundary. */
MUST_USE bool multipart_end(const struct multipart *parser, struct error *err);

bool multipart_has_file(const struct multipart *parser);
/* Returns an array of struct field, in the order sent. Names are in lower case, without control
 * characters. */
const GArray *multipart_fields(const struct multipart *parser);
/* Returns the file's name as it was sent, folders included. It is absent if none was sent. */
struct slice multipart_filename(const struct multipart *parser);
