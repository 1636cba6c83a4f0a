/* Bytes that wait for a client, in memory and on the disk. */
#include <fcntl.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/mem/spool.h"
#include "tests/unit/support/node.h"

static struct budget *budget_of(size_t limit) {
    node.storage.budget.limit = limit;
    return &node.storage.budget;
}

static struct spool *spool_with(struct budget *budget, struct slice bytes) {
    struct spool *spool = spool_new(budget);
    for (struct slice piece; bytes.len; bytes = slice_skip(bytes, piece.len)) {
        piece = slice_head(bytes, 1 + any_below(40 * KIB));
        assert_ok(spool_append(spool, piece, MIB, &problem));
    }
    return spool;
}

static void assert_takes(struct spool *spool, struct slice bytes) {
    g_autoptr(GString) taken = NULL;
    struct lease lease;
    assert_ok(spool_take_string(spool, 2 * bytes.len, &taken, &lease, &problem));
    assert_same_bytes(slice_of_string(taken), bytes);
    lease_release(&lease);
}

/* The only file without a name that the process has open. */
static int find_spill(void) {
    for (int fd = 0; fd < 1024; fd++) {
        int flags = fcntl(fd, F_GETFL);
        if (flags >= 0 && (flags & O_TMPFILE) == O_TMPFILE)
            return fd;
    }
    ck_abort_msg("nothing is on the disk");
}

NODE_TEST(a_spool_takes_memory_as_its_bytes_arrive) {
    g_autoptr(spool_t) spool = spool_new(budget_of(128 * MIB));
    ck_assert_uint_eq(budget_used(&node.storage.budget), 0);
    for (size_t size = KIB; size <= MIB; size += KIB) {
        assert_ok(spool_append(spool, noise(1, KIB), 8 * MIB, &problem));
        ck_assert_uint_ge(budget_used(&node.storage.budget), size);
        ck_assert_uint_le(budget_used(&node.storage.budget), 4 * size);
    }
}

NODE_TEST(spools_leave_half_of_the_budget_so_each_can_be_taken) {
    struct budget *budget = budget_of(4 * MIB);
    struct spool *spools[20];
    for (uint32_t i = 0; i < G_N_ELEMENTS(spools); i++) {
        spools[i] = spool_with(budget, noise(i, MIB));
        ck_assert_uint_le(budget_used(budget), 2 * MIB);
    }
    for (uint32_t i = G_N_ELEMENTS(spools); i-- > 0;) {
        assert_takes(spools[i], noise(i, MIB));
        spool_free(spools[i]);
    }
    ck_assert_uint_eq(budget->idle, 0);
}

NODE_TEST(a_slow_spool_gives_way_even_in_the_middle_of_a_read) {
    struct budget *budget = budget_of(3 * MIB);
    struct slice bytes = noise(1, MIB);
    g_autoptr(spool_t) slow = spool_new(budget);
    assert_ok(spool_append(slow, bytes, MIB, &problem));
    char *out = arena_alloc(&scratch, MIB);
    size_t len;
    assert_ok(spool_read(slow, out, 1000, &len, &problem));
    ck_assert(!spool_is_on_disk(slow));

    clock_sleep(SPOOL_SLOW_MS);
    g_autoptr(spool_t) quick = spool_new(budget);
    assert_ok(spool_append(quick, bytes, MIB, &problem));
    ck_assert(spool_is_on_disk(slow));
    ck_assert(!spool_is_on_disk(quick));
    for (size_t at = len; len; at += len)
        assert_ok(spool_read(slow, out + at, 70000, &len, &problem));
    assert_same_bytes(slice_at(out, MIB), bytes);
}

NODE_TEST(the_disk_can_neither_read_nor_change_a_spool) {
    g_autofree char *text = g_strnfill(100 * KIB, 'x');
    g_autoptr(spool_t) spool = spool_with(budget_of(64 * KIB), slice_of(text));
    char stored[16];
    ck_assert_int_eq(pread(find_spill(), stored, sizeof stored, 50 * KIB), sizeof stored);
    ck_assert_mem_ne(stored, text, sizeof stored);

    stored[0] ^= 1;
    assert_ok(file_write_at(find_spill(), slice_at(stored, 1), 50 * KIB, &problem));
    GString *taken;
    struct lease lease;
    assert_fails(spool_take_string(spool, 0, &taken, &lease, &problem), ERR_INTERNAL);
}

NODE_TEST(on_a_full_disk_only_what_gets_no_memory_is_refused) {
    struct budget *budget = budget_of(2 * MIB);
    node.storage.reserve.reserve_bytes = UINT64_MAX / 2;
    g_autoptr(spool_t) first = spool_new(budget);
    assert_ok(spool_append(first, noise(1, MIB), MIB, &problem));
    g_autoptr(spool_t) small = spool_with(budget, noise(2, SPOOL_FREE_BYTES));
    g_autoptr(spool_t) large = spool_new(budget);
    assert_fails(spool_append(large, noise(3, MIB), MIB, &problem), ERR_DISK_FULL);
    assert_takes(small, noise(2, SPOOL_FREE_BYTES));
    assert_takes(first, noise(1, MIB));
}
