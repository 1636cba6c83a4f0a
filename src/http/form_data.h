/* form_data.h parses a multipart/form-data body as it arrives, for uploads by HTML form. The body
 * has some fields, and then one file, which is the part named "file". Parts after the file are
 * skipped. The parser does no I/O.
 *
 * Invariants: The outcome is the same however the body is split. Parsing takes time in proportion
 * to the body, and memory in proportion to the limits below. The file is complete only once
 * form_data_end has succeeded.
 *
 * Threads: One thread at a time may use a parser. */
#pragma once

#include "src/http/request.h"

enum {
    FORM_DATA_BOUNDARY_BYTES_MAX = 70,
    FORM_DATA_LINE_BYTES_MAX = 4 * KIB, /* Of a part's header. */
    /* These two limits count boundaries and headers too. */
    FORM_DATA_BYTES_BEFORE_FILE_MAX = 20 * KIB,
    FORM_DATA_BYTES_AFTER_FILE_MAX = 1 * MIB,
};

struct form_data;

/* `content_type` is the request's. The arena must outlive the parser. */
MUST_USE bool form_data_open(struct slice content_type, struct arena *arena, struct form_data **out,
                             struct error *err);
/* Accepts NULL. */
void form_data_free(struct form_data *parser);

/* Consumes *input until it is empty, the file starts, or *data holds some of the file's bytes.
 * Those bytes are valid as long as both the input and the parser are. After a failure, only
 * form_data_free may be called. */
MUST_USE bool form_data_read(struct form_data *parser, struct slice *input, struct slice *data,
                             struct error *err);
/* Fails unless there was a file, and the closing boundary. */
MUST_USE bool form_data_end(const struct form_data *parser, struct error *err);

bool form_data_has_file(const struct form_data *parser);
/* Returns an array of struct field, in the order sent. Names are in lower case, without control
 * characters. */
const GArray *form_data_fields(const struct form_data *parser);
/* Returns the file's name as it was sent, folders included. It is absent if none was sent. */
struct slice form_data_filename(const struct form_data *parser);
