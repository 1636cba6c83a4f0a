/* A shared descriptor never shows a file that its path no longer leads to. */
#include <errno.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/io/open_files.h"
#include "tests/unit/support/unit.h"

static char first_byte(void) {
    AUTO(open_file_drop) struct open_file *file = open_file_get(temp_path("."), "file", true);
    char byte = 0;
    ck_assert(file ? pread(open_file_fd(file), &byte, 1, 0) == 1 : errno == ENOENT);
    return byte;
}

TEST(a_file_that_is_replaced_or_removed_is_not_read_again) {
    open_files_forget_old();
    assert_ok(file_replace(temp_path("file"), SLICE("a"), &problem));
    ck_assert_int_eq(first_byte(), 'a');
    assert_ok(file_replace(temp_path("file"), SLICE("b"), &problem));
    ck_assert_int_eq(first_byte(), 'b');
    assert_ok(file_remove(temp_path("file"), &problem));
    ck_assert_int_eq(first_byte(), 0);
}

TEST(readers_of_one_file_share_its_descriptor) {
    open_files_forget_old();
    assert_ok(file_replace(temp_path("file"), SLICE("a"), &problem));
    AUTO(open_file_drop) struct open_file *first = open_file_get(temp_path("."), "file", true);
    AUTO(open_file_drop) struct open_file *second = open_file_get(temp_path("."), "file", true);
    ck_assert_int_eq(open_file_fd(first), open_file_fd(second));
}
