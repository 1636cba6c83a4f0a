/* form_data.h: reads a multipart/form-data body as it arrives: some fields, and then one file,
 * which is the part named "file". Parts after it are skipped. It does no I/O.
 * Invariants: The outcome is the same however the body is split.
 *             Time is in proportion to the body, and memory to the limits below.
 *             The file is whole only once multipart_end has succeeded. */
#pragma once

#include "src/http/request.h"

enum {
    MULTIPART_BOUNDARY_BYTES_MAX = 70,
    MULTIPART_LINE_BYTES_MAX = 4 * KIB, /* Of a part's header. */
    /* Both count boundaries and headers too. */
    MULTIPART_BYTES_BEFORE_FILE_MAX = 20 * KIB,
    MULTIPART_BYTES_AFTER_FILE_MAX = 1 * MIB,
};

struct multipart;

/* `content_type` is the request's. The arena must outlive the parser. */
MUST_USE bool multipart_open(struct slice content_type, struct arena *arena, struct multipart **out,
                             struct error *err);
/* Accepts NULL. */
void multipart_free(struct multipart *parser);

/* Takes from *input until that is empty, the file starts, or *data has some of the file's bytes.
 * They last as long as the input and the parser. After a failure only multipart_free may follow. */
MUST_USE bool multipart_read(struct multipart *parser, struct slice *input, struct slice *data,
                             struct error *err);
/* Fails unless there was a file, and the closing boundary. */
MUST_USE bool multipart_end(const struct multipart *parser, struct error *err);

bool multipart_has_file(const struct multipart *parser);
/* Of struct field, in the order sent. Names are in lower case, without control characters. */
const GArray *multipart_fields(const struct multipart *parser);
/* As it was sent, folders included, or absent. */
struct slice multipart_filename(const struct multipart *parser);
