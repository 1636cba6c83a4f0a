/* The order and nesting of keys, and the replicated clock's arithmetic. */
#include "keys/schema/hlc.h"
#include "keys/schema/key.h"
#include "tests/unit/support/unit.h"

enum {
    ROUNDS = 5000
};

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* Numbers whose bytes look like escapes and terminators. */
static uint64_t any_awkward_number(void) {
    static const uint64_t numbers[] = {0, 1, 0xff, 0x100, 0x00ff000100ff0001, UINT64_MAX};
    return numbers[any_below(G_N_ELEMENTS(numbers))];
}

static struct scope any_scope(void) {
    return (struct scope){.depth = SCOPE_NAME + any_below(SCOPE_OFFSET),
                          .bucket = any_name(),
                          .generation = any_awkward_number(),
                          .object = any_name(),
                          .upload = upload_id_make(any_awkward_number(), any_awkward_number()),
                          .part = (uint16_t)any_awkward_number(),
                          .attempt = any_awkward_number(),
                          .offset = any_awkward_number()};
}

/* Shares its first few fields with the other, as two random scopes would rarely do. */
static struct scope any_relative(struct scope other) {
    struct scope scope = any_scope();
    uint64_t shared = any_below(SCOPE_OFFSET);
    scope.bucket = shared >= SCOPE_NAME ? other.bucket : scope.bucket;
    scope.generation = shared >= SCOPE_BUCKET ? other.generation : scope.generation;
    scope.object = shared >= SCOPE_OBJECT ? other.object : scope.object;
    scope.upload = shared >= SCOPE_UPLOAD ? other.upload : scope.upload;
    scope.part = shared >= SCOPE_PART ? other.part : scope.part;
    scope.attempt = shared >= SCOPE_ATTEMPT ? other.attempt : scope.attempt;
    return scope;
}

static struct slice encode(struct scope scope) {
    struct slice at[SCOPE_OFFSET + 1];
    at[SCOPE_NAME] = scope_name(&scratch, scope.bucket);
    at[SCOPE_BUCKET] = scope_bucket(&scratch, scope.bucket, scope.generation);
    at[SCOPE_OBJECT] = scope_object(&scratch, at[SCOPE_BUCKET], scope.object);
    at[SCOPE_UPLOAD] = scope_upload(&scratch, at[SCOPE_OBJECT], scope.upload);
    at[SCOPE_PART] = scope_part(&scratch, at[SCOPE_UPLOAD], scope.part);
    at[SCOPE_ATTEMPT] = scope_attempt(&scratch, at[SCOPE_PART], scope.attempt);
    at[SCOPE_OFFSET] = scope_offset(&scratch, at[SCOPE_ATTEMPT], scope.offset);
    return at[scope.depth];
}

/* By the fields that both have. */
static int compare_fields(struct scope a, struct scope b) {
    int orders[] = {
        [SCOPE_NAME] = slice_compare(a.bucket, b.bucket),
        [SCOPE_BUCKET] = compare_numbers(a.generation, b.generation),
        [SCOPE_OBJECT] = slice_compare(a.object, b.object),
        [SCOPE_UPLOAD] = memcmp(&a.upload, &b.upload, sizeof a.upload),
        [SCOPE_PART] = compare_numbers(a.part, b.part),
        [SCOPE_ATTEMPT] = compare_numbers(a.attempt, b.attempt),
        [SCOPE_OFFSET] = compare_numbers(b.offset, a.offset),
    };
    for (enum scope_depth depth = SCOPE_NAME; depth <= MIN(a.depth, b.depth); depth++)
        if (orders[depth])
            return sign(orders[depth]);
    return 0;
}

static bool range_covers(struct slice prefix, struct slice key) {
    return slice_compare(prefix, key) <= 0 &&
           slice_compare(key, key_prefix_end(&scratch, prefix)) < 0;
}

TEST(keys_sort_as_their_fields_and_a_scope_covers_only_what_it_owns) {
    for (int round = 0; round < ROUNDS; round++) {
        struct scope a = any_scope();
        struct scope b = any_relative(a);
        int order = compare_fields(a, b);
        ck_assert_int_eq(sign(slice_compare(encode(a), encode(b))),
                         order ? order : compare_numbers(a.depth, b.depth));
        ck_assert_int_eq(range_covers(encode(a), encode(b)), order == 0 && a.depth <= b.depth);
    }
}

TEST(a_scope_parses_back_and_a_truncated_one_never_to_its_depth) {
    for (int round = 0; round < ROUNDS; round++) {
        struct scope scope = any_scope();
        struct slice bytes = encode(scope);
        struct scope parsed = scope_parse(&scratch, bytes);
        ck_assert_int_eq(parsed.depth, scope.depth);
        ck_assert_int_eq(compare_fields(parsed, scope), 0);
        struct slice truncated = slice_head(bytes, any_below(bytes.len));
        ck_assert_int_lt(scope_parse(&scratch, truncated).depth, scope.depth);
    }
    ck_assert_int_eq(scope_parse(&scratch, SLICE("a\0\x02")).depth, SCOPE_INVALID);
}

TEST(the_range_of_a_prefix_holds_exactly_the_names_that_start_with_it) {
    for (int round = 0; round < ROUNDS; round++) {
        struct slice bucket = scope_bucket(&scratch, SLICE("b"), any_awkward_number());
        struct slice name = any_name();
        struct slice prefix = slice_head(any_name(), any_below(3));
        ck_assert_int_eq(range_covers(scope_object_prefix(&scratch, bucket, prefix),
                                      scope_object(&scratch, bucket, name)),
                         slice_starts_with(name, prefix));
    }
}

TEST(no_family_reaches_into_another_or_holds_its_sentinel) {
    for (enum family a = 0; a < FAMILIES; a++) {
        for (enum family b = 0; b < FAMILIES; b++) {
            ck_assert_int_eq(range_covers(family_prefix(a), family_prefix(b)), a == b);
            ck_assert(!range_covers(family_prefix(a), key_prefix_end(&scratch, family_prefix(b))));
        }
    }
}

TEST(the_queue_ends_strictly_before_its_boundary) {
    for (int round = 0; round < ROUNDS; round++) {
        struct queue_entry entry = {any_awkward_number(), sha256_of(any_name())};
        uint64_t boundary_ts = any_awkward_number();
        struct slice key = key_queue(&scratch, &entry);
        ck_assert_int_eq(slice_compare(key, key_queue_end(&scratch, boundary_ts)) < 0,
                         entry.queued_ts < boundary_ts);
        struct queue_entry parsed = {0};
        ck_assert(key_parse_queue(key, &parsed));
        ck_assert(parsed.queued_ts == entry.queued_ts && sha256_equal(&parsed.sha, &entry.sha));
        ck_assert(!key_parse_queue(slice_head(key, key.len - 1), &parsed));
    }
}

#define TS(ms, counter) ((uint64_t)(ms) << 16 | (counter))

static const struct {
    const char *why;
    uint64_t last_ts;
    uint64_t elapsed_ms;
    uint64_t wall_ms;
    uint64_t want_ts;
} ticks[] = {
    {"no commit has the timestamp 0", 0, 0, 0, 1},
    {"it follows the wall clock", TS(100, 5), 1, 200, TS(200, 0)},
    {"it counts within a millisecond", TS(100, 5), 0, 100, TS(100, 6)},
    {"a full counter carries", TS(100, 0xffff), 0, 100, TS(101, 0)},
    {"time passes while the wall clock is behind", TS(9000, 5), 30, 100, TS(9030, 0)},
};

TEST_EACH(the_clock_only_rises, ticks) {
    uint64_t next_ts = hlc_next(ticks[_i].last_ts, ticks[_i].elapsed_ms, ticks[_i].wall_ms);
    ck_assert_msg(next_ts == ticks[_i].want_ts, "%s", ticks[_i].why);
}

TEST(the_clock_rises_whatever_the_wall_clock_does) {
    uint64_t ts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t elapsed_ms = any_below(3);
        uint64_t wall_ms = any_number() >> 17;
        uint64_t next_ts = hlc_next(ts, elapsed_ms, wall_ms);
        ck_assert_uint_gt(next_ts, ts);
        ck_assert_uint_ge(hlc_to_ms(next_ts), MAX(wall_ms, hlc_to_ms(ts) + elapsed_ms));
        ts = next_ts;
    }
}

TEST(a_grace_is_in_milliseconds_and_never_wraps) {
    ck_assert_uint_eq(hlc_grace_boundary(TS(100, 5), 40), TS(60, 5));
    ck_assert_uint_eq(hlc_grace_boundary(TS(100, 5), 101), 0);
    ck_assert_uint_eq(hlc_grace_boundary(TS(100, 5), UINT64_MAX), 0);
}
