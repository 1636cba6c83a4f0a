/* unit.h: what every test uses. A test registers itself, so a new file needs no other change.
 * Each file is a Check suite and each test a case that runs in a process of its own:
 *     CK_RUN_SUITE=test_keys build/unit      CK_RUN_CASE=name_of_a_test build/unit
 * TEST_SEED changes the inputs of the property tests. */
#pragma once

#include <check.h>

#include "src/base/arena.h"
#include "src/base/error.h"

struct unit_test {
    TTest check;
    int runs;
    int exit_status;
    SFun set_up; /* These two may be NULL. */
    SFun tear_down;
};

void unit_register(const struct unit_test *test);

/* The arguments after the name are fields of struct unit_test. `_i` counts the runs. */
#define TEST_WITH(name, ...) \
    static void name(int _i); \
    __attribute__((constructor)) static void register_##name(void) { \
        static const struct unit_test test = {{#name, name, __FILE__, __LINE__}, __VA_ARGS__}; \
        unit_register(&test); \
    } \
    static void name(int _i G_GNUC_UNUSED)
#define TEST(name) TEST_WITH(name, .runs = 1)
/* Runs once for each row of the table. */
#define TEST_EACH(name, table) TEST_WITH(name, .runs = G_N_ELEMENTS(table))

/* Both are fresh for each test. A thread that a test starts releases its own arena. */
extern _Thread_local struct arena scratch;
extern _Thread_local struct error problem;

/* The call is given &problem. */
#define assert_ok(call) ck_assert_msg(call, "%s: %s", #call, problem.cause)
#define assert_fails(call, wanted) \
    do { \
        ck_assert_msg(!(call), "%s succeeded", #call); \
        ck_assert_msg(problem.code == (wanted), "not %s: %s", #wanted, problem.cause); \
    } while (0)
#define assert_same_bytes(got, wanted) assert_same_bytes_at(got, wanted, __FILE__, __LINE__)
void assert_same_bytes_at(struct slice got, struct slice wanted, const char *file, int line);

/* A path in this test's own temporary folder. */
const char *temp_path(const char *name);
/* Accepts a path that does not exist. */
void tree_remove(const char *path);

/* The sizes of the files directly in it. */
uint64_t folder_bytes(const char *folder);

/* From the seed. Slices are in the scratch arena. */
uint64_t any_below(uint64_t limit);
/* Of any width, so that small and huge numbers are both common. */
uint64_t any_number(void);
struct slice any_bytes(size_t len);
/* Short, and made of the bytes that escaping and delimiters could get wrong. */
struct slice any_name(void);

/* Incompressible, and the same for one `variety` whatever the seed. */
struct slice noise(uint32_t variety, size_t len);
/* Ignores blanks. */
struct slice from_hex(const char *text);
#define assert_hex(bytes, hex) assert_same_bytes(bytes, from_hex(hex))
#define assert_key(key, prefix, hex) \
    assert_same_bytes(key, arena_join(&scratch, SLICE(prefix), from_hex(hex)))
