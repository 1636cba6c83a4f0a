#include "src/http/form_data.h"
#include "tests/unit/support/unit.h"

#define TYPE "multipart/form-data; boundary=b0"
#define PART(parameters) "--b0\r\nContent-Disposition: form-data; " parameters "\r\n\r\n"
#define KEY PART("name=\"key\"") "k\r\n"
#define FILE_HEAD PART("name=\"file\"")
#define END "\r\n--b0--\r\n"

/* "name=value;" for each field, then "[filename]" and the file; or else the error's name.
 * A `step` of 0 cuts the body at random. */
static struct slice outcome(const char *type, struct slice body, size_t step) {
    struct form_data *parser = NULL;
    g_autoptr(GString) file = g_string_new(NULL);
    bool is_ok = form_data_open(slice_of(type), &scratch, &parser, &problem);
    while (is_ok && body.len) {
        struct slice piece = slice_head(body, step ? step : 1 + any_below(20));
        body = slice_skip(body, piece.len);
        /* A copy, so that a read beyond the piece is caught. */
        g_autofree char *copy = g_memdup2(piece.ptr, piece.len);
        piece.ptr = copy;
        while (is_ok && piece.len) {
            struct slice data;
            is_ok = form_data_read(parser, &piece, &data, &problem);
            slice_append(file, data);
        }
    }
    GString *out = g_string_new(NULL);
    if (is_ok && form_data_end(parser, &problem)) {
        const GArray *fields = form_data_fields(parser);
        for (size_t i = 0; i < fields->len; i++)
            g_string_append_printf(out, "%s=%s;", field_at(fields, i)->name.ptr,
                                   field_at(fields, i)->value.ptr);
        g_string_append_printf(out, "[%.*s]", SLICE_ARGS(form_data_filename(parser)));
        slice_append(out, slice_of_string(file));
    } else {
        g_string_append(out, error_name(&problem));
    }
    form_data_free(parser);
    return arena_take(&scratch, out);
}

#define MALFORMED "MalformedPOSTRequest"
static const struct {
    const char *why;
    const char *body;
    const char *want;
} forms[] = {
    {"a plain form", KEY FILE_HEAD "data" END, "key=k;[]data"},
    {"an empty file", KEY FILE_HEAD END, "key=k;[]"},
    {"parts without content", PART("name=a") FILE_HEAD "--b0--", "a=;[]"},
    {"no last line break", FILE_HEAD "x\r\n--b0--", "[]x"},
    {"a preamble and an epilogue", "hello\r\n" FILE_HEAD "x" END "bye\n--b0\r\n", "[]x"},
    {"near misses", FILE_HEAD "--b\r\r\n\r\n-\r\n--b\n--b0\r" END,
     "[]--b\r\r\n\r\n-\r\n--b\n--b0\r"},
    {"fields after the file", FILE_HEAD "x\r\n" KEY "--b0--", "[]x"},
    {"any case, and padding",
     "--b0 \t\r\nContent-Type: a/b\r\ncontent-disposition:FORM-DATA;NAME=File\r\n\r\nx" END, "[]x"},
    {"names are lowered", PART("name=KeY") "a\r\nb\r\n" FILE_HEAD END, "key=a\r\nb;[]"},
    {"a name inside a filename", PART("filename=\"a; name=b\"; name=file") END, "[a; name=b]"},
    {"an escaped quote", PART("name=file; filename=\"a\\\"b\"") END, "[a\"b]"},
    {"a Windows path", PART("name=file; filename=\"C:\\a\\\"") END, "[C:\\a\\]"},
    {"an extended filename", PART("name=file; filename=e; filename*=UTF-8''%C3%A9") END, "[é]"},
    {"nothing", "", MALFORMED},
    {"no closing boundary", FILE_HEAD "x", MALFORMED},
    {"half a closing boundary", FILE_HEAD "x\r\n--b0-", MALFORMED},
    {"cut after the file", FILE_HEAD "x\r\n" KEY, MALFORMED},
    {"the boundary in the file", FILE_HEAD "x\r\n--b01\r\n" END, MALFORMED},
    {"the closing boundary in the file", FILE_HEAD "x\r\n--b0--y\r\n" END, MALFORMED},
    {"bare line feeds", "--b0\nContent-Disposition: form-data; name=file\n\nx\n--b0--", MALFORMED},
    {"no name", PART("filename=a") END, MALFORMED},
    {"two names", PART("name=a; name=file") END, MALFORMED},
    {"an open quote", PART("name=\"file") END, MALFORMED},
    {"two dispositions", PART("name=a\r\nContent-Disposition: form-data; name=file") END,
     MALFORMED},
    {"an encoded file", PART("name=file\r\nContent-Transfer-Encoding: base64") END, MALFORMED},
    {"no file", KEY "--b0--", "InvalidArgument"},
    {"two files", FILE_HEAD "x\r\n" FILE_HEAD "y" END, "InvalidArgument"},
};

TEST_EACH(a_form_is_read_alike_in_pieces_of_any_size, forms) {
    struct slice body = slice_of(forms[_i].body);
    for (size_t step = 0; step <= body.len; step++) {
        struct slice got = outcome(TYPE, body, step);
        ck_assert_msg(slice_is(got, forms[_i].want), "%s, by %zu: %s", forms[_i].why, step,
                      got.ptr);
    }
}

static const struct {
    const char *type;
    const char *want;
} types[] = {
    {"Multipart/Form-Data;charset=utf-8; Boundary=\"b0\"", "[]x"},
    {"multipart/form-data", MALFORMED},
    {"multipart/form-data; boundary=", MALFORMED},
    {"multipart/form-data; boundary=b0; boundary=b1", MALFORMED},
    {"application/x-www-form-urlencoded", "PreconditionFailed"},
    {NULL, "PreconditionFailed"},
};

TEST_EACH(the_content_type_gives_one_boundary, types) {
    ck_assert_str_eq(outcome(types[_i].type, SLICE(FILE_HEAD "x" END), 0).ptr, types[_i].want);
}

static const struct {
    const char *before;
    size_t room;
    const char *after;
    const char *refusal;
} limits[] = {
    {"", FORM_DATA_BYTES_BEFORE_FILE_MAX - (sizeof("\r\n" FILE_HEAD) - 1), "\r\n" FILE_HEAD END,
     "MaxPostPreDataLengthExceededError"},
    {FILE_HEAD END, FORM_DATA_BYTES_AFTER_FILE_MAX - (sizeof "--\r\n" - 1), "",
     "MaxMessageLengthExceeded"},
    {"--b0\r\nA:", FORM_DATA_LINE_BYTES_MAX - (sizeof "A:\r\n" - 1),
     "\r\nContent-Disposition: form-data; name=file\r\n\r\n" END, MALFORMED},
};

TEST_EACH(a_limit_is_met_at_one_byte, limits) {
    for (size_t excess = 0; excess <= 1; excess++) {
        g_autofree char *filling = g_strnfill(limits[_i].room + excess, 'x');
        g_autofree char *body = g_strconcat(limits[_i].before, filling, limits[_i].after, NULL);
        const char *want = excess ? limits[_i].refusal : "[]";
        ck_assert_str_eq(outcome(TYPE, slice_of(body), 0).ptr, want);
        ck_assert_str_eq(outcome(TYPE, slice_of(body), SIZE_MAX).ptr, want);
    }
}

TEST(any_body_has_one_outcome_however_it_is_split) {
    static const char *const words[] = {"\r", "\n",  "\r\n", "-",    "--",        "b", "0",
                                        "\"", (KEY), END,    "--b0", (FILE_HEAD), "x"};
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) body = g_string_new(any_below(2) ? FILE_HEAD : KEY);
        for (uint64_t count = any_below(12); count; count--)
            g_string_append(body, words[any_below(G_N_ELEMENTS(words))]);
        g_string_append(body, END);
        struct slice whole = outcome(TYPE, slice_of_string(body), SIZE_MAX);
        assert_same_bytes(outcome(TYPE, slice_of_string(body), 1), whole);
        assert_same_bytes(outcome(TYPE, slice_of_string(body), 0), whole);
    }
}
