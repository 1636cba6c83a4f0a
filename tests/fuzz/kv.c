/* What a database's clients send. */
#include "src/apps/kv/combine.h"
#include "src/apps/kv/number.h"
#include "src/http/h2/protocol_sniff.h"
#include "tests/fuzz/fuzz.h"

/* Each mutation meets what the one before it has left. */
static void run_mutations(const Wire__Write *write, struct arena *arena) {
    struct kv_record stored = {.data = NO_SLICE};
    for (size_t i = 0; i < write->n_mutations; i++) {
        const Wire__Mutation *mutation = write->mutations[i];
        struct kv_record result;
        struct error err;
        if (mutation->verb == WIRE__VERB__DELETE)
            continue;
        if (kv_combine(mutation, &stored, arena, &result, &err)) {
            AUTO_NUMBER number = kv_number_read(result.encoding, result.data);
            g_assert(number.kind != NUMBER_NONE &&
                     slice_equal(kv_number_write(arena, &number).data, result.data));
        } else {
            fuzz_check_error(&err);
        }
        stored = (struct kv_record){(enum kv_encoding)mutation->value->encoding,
                                    .data = slice_of_wire(mutation->value->data)};
    }
}

FUZZ_TARGET(kv_requests, SAMPLE("\x0a\x0a\x0a\x01k\x12\x01l\x18\x05\x20\x01"),
            SAMPLE("\x12\x10\x0a\x01k\x12\x09\x0a\x05\xff\x0fZ\x02\x07\x10\x01\x18\x01"
                   "\x12\x18\x0a\x01k\x12\x09\x0a\x05\xff\x0fZ\x03\x09\x10\x01\x18\x03\x2a\x04\xff"
                   "\x0fZ\0\x38\x01"),
            SAMPLE("\x12\x0f\x0a\x01k\x12\x08\x0a\x04\xff\x10I\x07\x10\x01\x18\x03"
                   "\x1a\x0b\x0a\x01p\x10\x05\x1a\x01u\x22\x01\x09")) {
    const Wire__Read *read;
    const Wire__Watch *watch;
    const Wire__Write *write;
    struct error err;
    if (!kv_parse_read(input, arena, &read, &err))
        fuzz_check_error(&err);
    if (kv_parse_watch(input, arena, &watch, &err))
        g_assert(watch->n_keys <= KV_WATCHED_KEYS_MAX);
    if (kv_parse_write(input, 0, arena, &write, &err))
        run_mutations(write, arena);
    else
        fuzz_check_error(&err);
}

FUZZ_TARGET(
    greetings, SAMPLE("PRI * HTTP/2.0"),
    SAMPLE(
        "\x16\x03\x01\0\x38\x01\0\0\x34\x03\x03"
        "0123456789abcdef0123456789abcdef\0\0\x02\x13\x01\x01\0\0\x09\0\x10\0\x05\0\x03\x02h2")) {
    for (int has_tls = false; has_tls <= true; has_tls++) {
        struct sniffed_protocol sniffed_protocol = protocol_sniff(input, has_tls);
        g_assert(sniffed_protocol.needed_bytes <= SNIFF_BYTES_MAX);
        g_assert(!sniffed_protocol.is_http2 || sniffed_protocol.needed_bytes <= input.len);
    }
}
