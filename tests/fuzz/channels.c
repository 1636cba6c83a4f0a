/* What a channel's clients send, and what a channel stores. */
#include "keys/records/notification_rules.h"
#include "src/apps/channel/parse.h"
#include "src/apps/message/event_json.h"
#include "tests/fuzz/fuzz.h"

/* A line for the mode, one for the ids, and the body. */
FUZZ_TARGET(
    channel_requests, SAMPLE("multiple\n1, 2\na__b"), SAMPLE("after_id a b\n\n"),
    SAMPLE("many 5\n\n"),
    SAMPLE(
        "single\n\n{\"messages\": [\"a\\\"\", \"\\u0000\"], \"atomic\": true, \"ids\": [\"1\"]}")) {
    AUTO(http_request_release) struct http_request http = {0};
    http_request_init(&http);
    http_add_header(&http, SLICE("newque-mode"), slice_split(&input, '\n'));
    http_add_header(&http, SLICE("newque-msg-id"), slice_split(&input, '\n'));
    struct error err;
    if (!input.ptr || !http_finish_headers(&http, &err))
        return;
    struct channel_record channel = {.separator = SLICE("__"), .read_max = 7};
    struct read_request read;
    if (parse_read(&http, &channel, &read, &err))
        g_assert(read.query.count_max <= channel.read_max);
    for (; channel.write_format < FORMAT_NONE; channel.write_format++) {
        struct message_batch batch;
        if (!parse_write(&http, &channel, input, &batch, &err)) {
            fuzz_check_error(&err);
            continue;
        }
        size_t bytes = 0;
        for (size_t i = 0; i < batch.count; i++)
            bytes += arena_copy(arena, batch.texts[i]).len;
        g_assert(bytes <= input.len);
    }
}

FUZZ_TARGET(channel_rows, SAMPLE("\x01\x01\x01u\x01\x31\x01r\x01i\x01\x62\x01o\0\x03k /\0\0"),
            SAMPLE("\x01i\x05x:y:z\x02\x65 \x02\x09\x06prefix\x01k"),
            SAMPLE("18846f3a-0000-8000-8100-000000000007")) {
    struct error err;
    struct slice json;
    if (event_json(input, 1, NULL, arena, &json, &err))
        g_assert(slice_is_utf8(json) && !memchr(json.ptr, '\n', json.len));
    struct cursor rules = {.rest = input};
    for (struct notification_rule rule; notification_rule_next(&rules, &rule);)
        notification_rule_matches(&rule, EVENT_PUT, notification_rule_channel(&rule));
    uint64_t position;
    if (message_id_parse(input, 7, &position))
        g_assert(slice_is_any_case(input, message_id_make(7, position).text));
}
