#include "src/apps/channel/parse.h"

#include <jansson.h>

#define MODE_HEADER "newque-mode"

static bool read_mode(struct slice header, struct page_query *out, struct error *err) {
    struct slice verb = slice_split(&header, ' ');
    struct slice argument = slice_trim(header);
    if (slice_is_any_case(verb, "one") && !argument.len) {
        out->count_max = 1;
        return true;
    }
    if (slice_is_any_case(verb, "after_id") && argument.len) {
        out->after_id = argument;
        return true;
    }
    return (slice_is_any_case(verb, "many") && slice_to_number(argument, 10, &out->count_max)) ||
           (slice_is_any_case(verb, "after_ts") &&
            slice_to_number(argument, 10, &out->after_position)) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A read needs " MODE_HEADER
                         ": one, many COUNT, after_id ID or after_ts NANOSECONDS.");
}

bool parse_read(const struct http_request *http, const struct channel_record *channel,
                struct read_request *out, struct error *err) {
    *out = (struct read_request){.query.count_max = UINT64_MAX};
    if (!read_mode(http_header(http, MODE_HEADER), &out->query, err))
        return false;
    uint64_t read_max;
    /* Newque ignores this header unless it is a positive number. */
    if (!slice_to_number(http_header(http, "newque-read-max"), 10, &read_max) || read_max == 0)
        read_max = UINT64_MAX;
    out->query.count_max = MIN(out->query.count_max, MIN(read_max, channel->read_max));

    struct slice wait = http_header(http, "newque-wait");
    uint64_t seconds = 0;
    if (wait.len && (!slice_to_number(wait, 10, &seconds) || seconds > WAIT_SECONDS_MAX))
        return error_explain(err, ERR_INVALID_ARGUMENT, "newque-wait is 0 to %d seconds.",
                             WAIT_SECONDS_MAX);
    out->wait_ms = seconds * SECOND_MS;
    return true;
}

/* Splits the text at each separator into `out`, which may be NULL. Returns the number of pieces,
 * but stops once that exceeds BATCH_MESSAGES_MAX. */
static size_t split_into(struct slice text, struct slice separator, struct slice *out) {
    for (size_t count = 1;; count++) {
        const char *found = memmem(text.ptr, text.len, separator.ptr, separator.len);
        size_t len = found ? (size_t)(found - text.ptr) : text.len;
        if (out)
            out[count - 1] = slice_head(text, len);
        if (!found || count > BATCH_MESSAGES_MAX)
            return count;
        text = slice_skip(text, len + separator.len);
    }
}

/* Without a separator, the text is one piece. */
static struct slice *split(struct arena *arena, struct slice text, struct slice separator,
                           size_t *count) {
    *count = separator.len ? split_into(text, separator, NULL) : 1;
    struct slice *pieces = arena_new(arena, struct slice, *count);
    pieces[0] = text;
    if (separator.len)
        split_into(text, separator, pieces);
    return pieces;
}

static void parse_plaintext(struct http_request *http, struct slice separator, struct slice body,
                            struct message_batch *out) {
    out->texts = split(&http->arena, body, separator, &out->count);
    struct slice header = http_header(http, "newque-msg-id");
    if (!header.ptr)
        return;
    struct slice *ids =
        split(&http->arena, header, out->is_atomic ? NO_SLICE : SLICE(","), &out->id_count);
    for (size_t i = 0; i < out->id_count; i++)
        ids[i] = slice_trim(ids[i]);
    out->ids = ids;
}

/* A parsed JSON value takes about a hundred bytes, however short its text is. To bound that memory,
 * the values are counted before the body is parsed. */
static bool require_few_values(struct slice json, struct error *err) {
    enum {
        OTHER_MARKS_MAX = 100
    };
    size_t marks = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < json.len; i++) {
        if (is_in_string && json.ptr[i] == '\\')
            i++;
        else if (json.ptr[i] == '"')
            is_in_string = !is_in_string;
        else if (!is_in_string && json.ptr[i] && strchr(",[{", json.ptr[i]))
            marks++;
    }
    return marks <= 2 * BATCH_MESSAGES_MAX + OTHER_MARKS_MAX || batch_check_count(marks, err);
}

static bool read_strings(const json_t *body, const char *name, struct arena *arena,
                         const struct slice **out, size_t *count, struct error *err) {
    const json_t *array = json_object_get(body, name);
    *count = json_array_size(array);
    struct slice *strings = arena_new(arena, struct slice, *count);
    bool is_valid = !array || json_is_null(array) || json_is_array(array);
    for (size_t i = 0; i < *count && is_valid; i++) {
        const json_t *item = json_array_get(array, i);
        is_valid = json_is_string(item);
        strings[i] = arena_copy(arena, slice_at(json_string_value(item), json_string_length(item)));
    }
    *out = strings;
    return is_valid ||
           error_explain(err, ERR_INVALID_ARGUMENT, "'%s' is an array of strings.", name);
}

/* A misspelt "atomic" or "ids" must not pass for a plain write. */
static bool require_known_fields(json_t *body, struct error *err) {
    static const char *const known[] = {"messages", "atomic", "ids", NULL};
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at))
        if (!g_strv_contains(known, json_object_iter_key(at)))
            return error_explain(err, ERR_INVALID_ARGUMENT,
                                 "The body's fields are messages, atomic and ids, not '%s'.",
                                 json_object_iter_key(at));
    return true;
}

static bool parse_json(struct arena *arena, struct slice text, struct message_batch *out,
                       struct error *err) {
    slice_take_prefix(&text, "\xef\xbb\xbf");
    if (!require_few_values(text, err))
        return false;
    json_error_t failure;
    json_auto_t *body =
        json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);
    if (!json_is_object(body))
        return error_explain(err, ERR_INVALID_REQUEST,
                             "This channel takes JSON, such as {\"messages\": [\"text\"]}: %s.",
                             body ? "this is no object" : failure.text);
    const json_t *atomic = json_object_get(body, "atomic");
    out->is_atomic = json_is_true(atomic);
    if (atomic && !json_is_null(atomic) && !json_is_boolean(atomic))
        return error_explain(err, ERR_INVALID_ARGUMENT, "'atomic' is true or false.");
    if (!require_known_fields(body, err) ||
        !read_strings(body, "messages", arena, &out->texts, &out->count, err) ||
        !read_strings(body, "ids", arena, &out->ids, &out->id_count, err))
        return false;
    return out->id_count || !json_is_array(json_object_get(body, "ids")) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "'ids' is empty: leave it out, or give one for each message.");
}

bool parse_write(struct http_request *http, const struct channel_record *channel, struct slice body,
                 struct message_batch *out, struct error *err) {
    struct slice mode = http_header(http, MODE_HEADER);
    bool is_single = !mode.ptr || slice_is_any_case(mode, "single");
    *out = (struct message_batch){.is_atomic = slice_is_any_case(mode, "atomic")};
    if (!is_single && !out->is_atomic && !slice_is_any_case(mode, "multiple"))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A write's " MODE_HEADER " is single, multiple or atomic.");
    if (channel->write_format == FORMAT_JSON)
        return parse_json(&http->arena, body, out, err);
    parse_plaintext(http, is_single ? NO_SLICE : channel->separator, body, out);
    return true;
}
