#include "src/extent/stack_copy.h"

void stack_copy_release(struct stack_copy *copy) {
    g_free(copy->buffer);
    stack_unref(copy->stack);
    *copy = (struct stack_copy){0};
}

void stack_copy_take(struct stack_copy *copy, struct stack_place place, char *buffer) {
    stack_copy_release(copy);
    copy->buffer = buffer;
    copy->bytes = slice_at(buffer, place.len);
    copy->stack = stack_parse(copy->bytes, place.extent, place.offset);
    if (copy->stack)
        copy->intact = stack_intact_chunks(copy->stack, copy->bytes);
}

bool stack_copy_is_whole(const struct stack_copy *copy) {
    return copy->stack && chunk_set_count(copy->intact) == copy->stack->chunk_count;
}

void stack_copy_verify(struct stack_copy *copy) {
    if (copy->stack)
        copy->intact = stack_verified_chunks(copy->stack, copy->bytes, copy->intact);
}

bool stack_copy_has(const struct stack_copy *copy, const struct sha256 *sha) {
    size_t position = copy->stack ? stack_find(copy->stack, sha) : STACK_CHUNKS_MAX;
    return position < STACK_CHUNKS_MAX && chunk_set_has(copy->intact, position);
}
