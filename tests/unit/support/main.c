/* main.c: runs every registered test. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/unit/support/main.h"
#include "tests/unit/support/unit.h"

enum {
    DEFAULT_SEED = 1,
    TIMEOUT_S = 300, /* Only there to end a hang. */
};

_Thread_local struct arena scratch;
_Thread_local struct error problem;

static GQueue tests;
static uint64_t seed = DEFAULT_SEED;
static char *run_folder;
static char *test_folder;

void unit_register(const struct unit_test *test) {
    g_queue_push_tail(&tests, (void *)test);
}

const char *temp_path(const char *name) {
    return arena_printf(&scratch, "%s/%s", test_folder, name);
}

static void begin_test(void) {
    test_folder = g_build_filename(run_folder, "XXXXXX", NULL);
    ck_assert_ptr_nonnull(g_mkdtemp(test_folder));
    inputs_begin((uint32_t)seed);
}

static void end_test(void) {
    inputs_end();
    tree_remove(test_folder);
    g_free(test_folder);
    arena_release(&scratch);
}

static TCase *make_case(const struct unit_test *test) {
    TCase *tcase = tcase_create(test->check.name);
    tcase_set_timeout(tcase, TIMEOUT_S);
    tcase_add_checked_fixture(tcase, begin_test, end_test);
    tcase_add_checked_fixture(tcase, test->set_up, test->tear_down);
    tcase_add_loop_exit_test(tcase, &test->check, test->exit_status, 0, test->runs);
    return tcase;
}

static SRunner *make_runner(GStringChunk *names) {
    SRunner *runner = srunner_create(NULL);
    Suite *suite = NULL;
    const char *file = "";
    for (const struct unit_test *test; (test = g_queue_pop_head(&tests));) {
        if (strcmp(file, test->check.file) != 0) {
            file = test->check.file;
            g_autofree char *name = g_path_get_basename(file);
            suite = suite_create(g_string_chunk_insert(names, g_strdelimit(name, ".", '\0')));
            srunner_add_suite(runner, suite);
        }
        suite_add_tcase(suite, make_case(test));
    }
    return runner;
}

int main(void) {
    const char *seed_text = getenv("TEST_SEED");
    if (seed_text && (!slice_to_number(slice_of(seed_text), 10, &seed) || seed > UINT32_MAX)) {
        fprintf(stderr, "TEST_SEED must be a number below 2^32.\n");
        return EXIT_FAILURE;
    }
    g_autofree char *pattern = g_build_filename(g_get_tmp_dir(), "talus-unit-XXXXXX", NULL);
    /* Without links, so that it compares equal to the paths that the kernel reports. */
    run_folder = g_mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!run_folder) {
        perror(pattern);
        return EXIT_FAILURE;
    }
    g_autoptr(GStringChunk) names = g_string_chunk_new(KIB);
    SRunner *runner = make_runner(names);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    int ran = srunner_ntests_run(runner);
    srunner_free(runner);
    tree_remove(run_folder);
    if (failed)
        printf("Replay with TEST_SEED=%u\n", (unsigned)seed);
    return failed || !ran ? EXIT_FAILURE : EXIT_SUCCESS;
}
