#include "src/http/form_data.h"

#include "src/base/text.h"
#include "src/http/parameters.h"

enum parser_state {
    IN_SKIPPED, /* The preamble, or a part after the file. */
    IN_FIELD,
    IN_FILE,
    AFTER_BOUNDARY, /* On the rest of its line. */
    IN_HEADERS,
    IN_EPILOGUE,
};

struct form_data {
    struct arena *arena;
    /* CRLF, two hyphens and the boundary. Its only CR is the first byte, so a match that fails
     * cannot hide the start of another. */
    struct slice delimiter;
    /* The input so far ends with this many bytes of the delimiter, which are held back. */
    size_t matched;
    /* This many of the matched bytes are a CRLF that start_content only assumed, so they are not
     * content even if the match fails. */
    size_t assumed;
    enum parser_state state;
    size_t allowance; /* The bytes that may still come outside the file. */
    GString *text;    /* The line or the field that is being read. */
    GString *disposition;
    struct slice name; /* Of the field that is being read. */
    GArray *fields;
    bool has_file;
    struct slice filename;
};

#define malformed(err, ...) error_explain(err, ERR_MALFORMED_FORM, __VA_ARGS__)

/* Starts as if a CRLF had been matched, since a boundary may follow at once, without a line break
 * of its own. */
static void start_content(struct form_data *parser, enum parser_state state) {
    parser->state = state;
    parser->matched = parser->assumed = strlen("\r\n");
}

bool form_data_open(struct slice content_type, struct arena *arena, struct form_data **out,
                    struct error *err) {
    if (!slice_is_any_case(parameters_main_value(content_type), "multipart/form-data"))
        return error_explain(err, ERR_PRECONDITION,
                             "A POST to a bucket needs the Content-Type multipart/form-data.");
    struct slice boundary;
    if (!parameters_find(content_type, "boundary", arena, &boundary) || boundary.len == 0 ||
        boundary.len > FORM_DATA_BOUNDARY_BYTES_MAX || !http_is_header_value(boundary))
        return malformed(err, "The Content-Type needs one boundary of 1 to %d characters.",
                         FORM_DATA_BOUNDARY_BYTES_MAX);
    *out = g_new(struct form_data, 1);
    **out = (struct form_data){
        .arena = arena,
        .delimiter = arena_join(arena, SLICE("\r\n--"), boundary),
        .allowance = FORM_DATA_BYTES_BEFORE_FILE_MAX,
        .text = g_string_new(NULL),
        .disposition = g_string_new(NULL),
        .fields = g_array_new(FALSE, FALSE, sizeof(struct field)),
    };
    start_content(*out, IN_SKIPPED);
    return true;
}

void form_data_free(struct form_data *parser) {
    if (!parser)
        return;
    g_string_free(parser->text, TRUE);
    g_string_free(parser->disposition, TRUE);
    g_array_unref(parser->fields);
    g_free(parser);
}

/* Returns the offset at which the delimiter starts, or may turn out to start once more input has
 * arrived. Returns the input's length if there is no such offset. */
static size_t find_delimiter(struct slice input, struct slice delimiter) {
    const char *whole = memmem(input.ptr, input.len, delimiter.ptr, delimiter.len);
    if (whole)
        return (size_t)(whole - input.ptr);
    struct slice tail = slice_skip(input, input.len - MIN(input.len, delimiter.len));
    const char *last = memrchr(tail.ptr, '\r', tail.len);
    size_t start = last ? (size_t)(last - input.ptr) : input.len;
    return slice_starts_with(delimiter, slice_skip(input, start)) ? start : input.len;
}

/* Returns bytes that are known to be no part of a delimiter, which may be none. */
static struct slice take_content(struct form_data *parser, struct slice *input) {
    struct slice content = NO_SLICE;
    if (parser->matched == 0) {
        content = slice_head(*input, find_delimiter(*input, parser->delimiter));
        *input = slice_skip(*input, content.len);
    }
    struct slice expected = slice_head(slice_skip(parser->delimiter, parser->matched), input->len);
    if (!slice_starts_with(*input, expected)) {
        content = slice_skip(slice_head(parser->delimiter, parser->matched), parser->assumed);
        parser->matched = parser->assumed = 0;
        return content;
    }
    parser->matched += expected.len;
    *input = slice_skip(*input, expected.len);
    return content;
}

static void read_content(struct form_data *parser, struct slice *input, struct slice *data) {
    struct slice content = take_content(parser, input);
    if (parser->state == IN_FILE)
        *data = content;
    if (parser->state == IN_FIELD)
        slice_append(parser->text, content);
    if (parser->matched < parser->delimiter.len)
        return;
    if (parser->state == IN_FIELD) {
        struct field field = {parser->name,
                              arena_copy(parser->arena, slice_of_string(parser->text))};
        g_array_append_val(parser->fields, field);
    }
    g_string_truncate(parser->text, 0);
    parser->state = AFTER_BOUNDARY;
}

/* Some libraries send a name that is not ASCII as filename*=UTF-8''ESCAPED. */
static bool read_filename(struct form_data *parser, struct slice disposition) {
    struct slice extended;
    if (!parameters_find(disposition, "filename", parser->arena, &parser->filename) ||
        !parameters_find(disposition, "filename*", parser->arena, &extended))
        return false;
    if (!slice_is_any_case(slice_split(&extended, '\''), "utf-8"))
        return true;
    slice_split(&extended, '\'');
    return uri_unescape(parser->arena, extended, &parser->filename);
}

static bool start_file(struct form_data *parser, struct slice disposition, struct error *err) {
    /* Skipping a second file would let the client believe that it was stored. */
    if (parser->has_file)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A form can upload only one file.");
    if (!read_filename(parser, disposition))
        return malformed(err, "The file's name is malformed.");
    parser->has_file = true;
    start_content(parser, IN_FILE);
    return true;
}

static bool start_part(struct form_data *parser, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice disposition = slice_of_string(parser->disposition);
    struct slice name;
    bool is_named = slice_is_any_case(parameters_main_value(disposition), "form-data") &&
                    parameters_find(disposition, "name", &arena, &name) && name.len;
    if (is_named && slice_is_any_case(name, "file"))
        return start_file(parser, disposition, err);
    start_content(parser, parser->has_file ? IN_SKIPPED : IN_FIELD);
    if (parser->has_file)
        return true;
    if (!is_named)
        return malformed(err, "A part needs a Content-Disposition of form-data with one name.");
    g_autofree char *lower = g_ascii_strdown(name.ptr, -1);
    parser->name = arena_copy(parser->arena, slice_of(lower));
    return true;
}

static bool is_unencoded(struct slice encoding) {
    return slice_is_any_case(encoding, "binary") || slice_is_any_case(encoding, "8bit") ||
           slice_is_any_case(encoding, "7bit");
}

static bool read_header(struct form_data *parser, struct slice line, struct error *err) {
    struct slice value = line;
    struct slice name = slice_split(&value, ':');
    if (!value.ptr || !http_is_header_value(line))
        return malformed(err, "A part's header is not NAME: VALUE.");
    if (slice_is_any_case(name, "content-transfer-encoding") && !parser->has_file &&
        !is_unencoded(slice_trim(value)))
        return malformed(err, "A part's Content-Transfer-Encoding can only be binary.");
    if (!slice_is_any_case(name, "content-disposition"))
        return true;
    if (parser->disposition->len)
        return malformed(err, "A part has two Content-Disposition headers.");
    slice_append(parser->disposition, value);
    return true;
}

static bool end_line(struct form_data *parser, struct slice line, struct error *err) {
    if (line.len < 2 || line.ptr[line.len - 2] != '\r')
        return malformed(err, "A form's boundaries and headers end with CRLF, not LF.");
    line.len -= 2;
    if (parser->state == IN_HEADERS)
        return line.len ? read_header(parser, line, err) : start_part(parser, err);
    parser->state = IN_HEADERS;
    g_string_truncate(parser->disposition, 0);
    return slice_trim(line).len == 0 || malformed(err, "The boundary occurs inside a part.");
}

/* Reading a byte at a time gives the same result however the body is split. It is fast enough,
 * since lines are few and short. */
static bool read_line_byte(struct form_data *parser, struct slice *input, struct error *err) {
    char byte = input->ptr[0];
    *input = slice_skip(*input, 1);
    if (parser->text->len == FORM_DATA_LINE_BYTES_MAX)
        return malformed(err, "A part's header has at most %d bytes.", FORM_DATA_LINE_BYTES_MAX);
    g_string_append_c(parser->text, byte);
    if (byte != '\n')
        return true;
    struct slice line = slice_of_string(parser->text);
    if (parser->state == AFTER_BOUNDARY && slice_is(slice_trim(line), "--"))
        parser->state = IN_EPILOGUE;
    else if (!end_line(parser, line, err))
        return false;
    g_string_truncate(parser->text, 0);
    return true;
}

static bool refuse_long_form(const struct form_data *parser, struct error *err) {
    if (parser->has_file)
        return error_explain(err, ERR_BODY_TOO_LONG, "At most %d bytes may follow the file.",
                             FORM_DATA_BYTES_AFTER_FILE_MAX);
    return error_explain(err, ERR_FORM_TOO_LONG,
                         "At most %d bytes may come before the part that is named 'file'.",
                         FORM_DATA_BYTES_BEFORE_FILE_MAX);
}

/* Looks at no byte beyond the allowance, so the limit is hit at the same byte however the body is
 * split. */
static bool read_outside_file(struct form_data *parser, struct slice *input, struct error *err) {
    struct slice allowed = slice_head(*input, parser->allowance);
    struct slice rest = allowed;
    struct slice unused;
    if (allowed.len == 0)
        return refuse_long_form(parser, err);
    if (parser->state == IN_EPILOGUE)
        rest = NO_SLICE;
    else if (parser->state == IN_SKIPPED || parser->state == IN_FIELD)
        read_content(parser, &rest, &unused);
    else if (!read_line_byte(parser, &rest, err))
        return false;
    *input = slice_skip(*input, allowed.len - rest.len);
    parser->allowance -= allowed.len - rest.len;
    return true;
}

bool form_data_read(struct form_data *parser, struct slice *input, struct slice *data,
                    struct error *err) {
    *data = NO_SLICE;
    while (input->len && !data->len) {
        if (parser->state == IN_FILE) {
            read_content(parser, input, data);
        } else if (!read_outside_file(parser, input, err)) {
            return false;
        } else if (parser->state == IN_FILE) {
            parser->allowance = FORM_DATA_BYTES_AFTER_FILE_MAX;
            break;
        }
    }
    return true;
}

bool form_data_end(const struct form_data *parser, struct error *err) {
    /* The last line needs no line break. */
    bool is_closing = parser->state == AFTER_BOUNDARY &&
                      slice_is(slice_trim(slice_of_string(parser->text)), "--");
    if (parser->state != IN_EPILOGUE && !is_closing)
        return malformed(err, "The form ends before its closing boundary.");
    return parser->has_file ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The form has no field named 'file'.");
}

bool form_data_has_file(const struct form_data *parser) {
    return parser->has_file;
}

const GArray *form_data_fields(const struct form_data *parser) {
    return parser->fields;
}

struct slice form_data_filename(const struct form_data *parser) {
    return parser->filename;
}
