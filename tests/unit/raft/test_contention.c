/* Many writers of one row. */
#include <pthread.h>

#include "tests/unit/support/node.h"

#define COUNTER SLICE("counter")

enum {
    WRITERS = 40
};

static pthread_barrier_t all_have_read;
static atomic_uint decisions;

static bool decide_increment(struct decision *decision, void *context, struct error *err) {
    bool *is_first_try = context;
    struct row row;
    uint64_t number;
    if (!decision_read(decision, COUNTER, &row, err) || !number_decode(row.value, &number, err))
        return false;
    txn_set(decision->txn, COUNTER, number_encode(decision->arena, number + 1));
    decisions++;
    if (*is_first_try)
        pthread_barrier_wait(&all_have_read);
    *is_first_try = false;
    return true;
}

static void *increment(void *unused G_GNUC_UNUSED) {
    bool is_first_try = true;
    assert_ok(cluster_transact(node.cluster, decide_increment, &is_first_try, &problem));
    return NULL;
}

NODE_TEST(the_losers_of_a_race_try_again_once_each) {
    pthread_barrier_init(&all_have_read, NULL, WRITERS);
    GThread *writers[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        writers[i] = g_thread_new("writer", increment, NULL);
    for (size_t i = 0; i < WRITERS; i++)
        g_thread_join(writers[i]);
    uint64_t number;
    assert_ok(number_decode(read_row(COUNTER).value, &number, &problem));
    ck_assert_uint_eq(number, WRITERS);
    ck_assert_uint_eq(decisions, 2 * WRITERS - 1);
}
