#include "src/apps/kv/combine.h"

#include "src/apps/kv/number.h"

static const char *const kind_names[] = {
    [NUMBER_NONE] = "a value that is no number",
    [NUMBER_DOUBLE] = "a number",
    [NUMBER_BIGINT] = "a bigint",
    [NUMBER_U64] = "a KvU64",
};

static bool read_bound(ProtobufCBinaryData bytes, const struct kv_number *operand,
                       struct kv_number *out, struct error *err) {
    *out = kv_number_read(KV_V8, slice_of_wire(bytes));
    return !bytes.len || out->kind == operand->kind ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A sum's bounds are V8 values of the operand's type, number or bigint.");
}

/* Returns false if either number is NaN, or is a bound that was not given. */
static bool is_below(const struct kv_number *a, const struct kv_number *b) {
    if (a->kind != b->kind)
        return false;
    return a->kind == NUMBER_BIGINT ? BN_cmp(a->big, b->big) < 0 : a->real < b->real;
}

/* Clients send a plain bigint to be added to a KvU64. */
static void narrow_to_u64(struct kv_number *operand) {
    if (operand->kind == NUMBER_BIGINT && !BN_is_negative(operand->big) &&
        BN_num_bits(operand->big) <= 64) {
        operand->kind = NUMBER_U64;
        operand->u64 = BN_get_word(operand->big);
    }
}

static void accumulate(Wire__Verb verb, struct kv_number *total, const struct kv_number *operand) {
    if (verb == WIRE__VERB__MIN)
        total->u64 = MIN(total->u64, operand->u64);
    else if (verb == WIRE__VERB__MAX)
        total->u64 = MAX(total->u64, operand->u64);
    else if (total->kind == NUMBER_U64)
        total->u64 += operand->u64;
    else if (total->kind == NUMBER_DOUBLE)
        total->real += operand->real;
    else
        BN_add(total->big, total->big, operand->big);
}

static bool check_operand(Wire__Verb verb, const struct kv_number *operand, struct error *err) {
    if (verb != WIRE__VERB__SUM)
        return operand->kind == NUMBER_U64 ||
               error_explain(err, ERR_INVALID_ARGUMENT, "The operand of min and max is a KvU64.");
    return operand->kind != NUMBER_NONE ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The operand of a sum is a number, a bigint or a KvU64.");
}

bool kv_combine(const Wire__Mutation *mutation, const struct kv_record *stored, struct arena *arena,
                struct kv_record *out, struct error *err) {
    AUTO_NUMBER operand = kv_number_read((enum kv_encoding)mutation->value->encoding,
                                         slice_of_wire(mutation->value->data));
    AUTO_NUMBER lowest = {0};
    AUTO_NUMBER highest = {0};
    if (!check_operand(mutation->verb, &operand, err) ||
        !read_bound(mutation->lowest, &operand, &lowest, err) ||
        !read_bound(mutation->highest, &operand, &highest, err))
        return false;
    if (!stored->data.ptr) {
        *out = kv_number_write(arena, &operand);
        return true;
    }
    AUTO_NUMBER total = kv_number_read(stored->encoding, stored->data);
    if (total.kind == NUMBER_U64 && !lowest.kind && !highest.kind && !mutation->clamps)
        narrow_to_u64(&operand);
    if (total.kind != operand.kind)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The key holds %s, and the operand is %s.",
                             kind_names[total.kind], kind_names[operand.kind]);
    accumulate(mutation->verb, &total, &operand);

    const struct kv_number *result = is_below(&total, &lowest) ? &lowest : &total;
    result = is_below(&highest, result) ? &highest : result;
    if (result != &total && !mutation->clamps)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The sum is outside its bounds.");
    *out = kv_number_write(arena, result);
    return out->data.len <= KV_VALUE_BYTES_MAX ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "A value has at most %d bytes, and the sum has more.", KV_VALUE_BYTES_MAX);
}
