/* lifecycle.h: versions, rules and lifecycle passes on the one bucket of the test's node.
 * All of them assert success. */
#pragma once

#include "src/object/lifecycle/lifecycle.h"
#include "tests/unit/support/versions.h"

/* A pass takes one for the trusted time, one for the buckets and one for the position. */
#define SNAPSHOTS_BEFORE_PAGE 3

#define ENABLED .is_enabled = true
#define AFTER_DAYS(number) ENABLED, .expiration = EXPIRATION_DAYS, .days = (number)
#define set_rule(...) set_rules(BUCKET, &(struct lifecycle_rule){__VA_ARGS__}, 1)

void set_rules(struct slice bucket_name, const struct lifecycle_rule *rules, size_t count);
void delete_rules(void);

/* Its size tells it from the key's other versions. */
struct version_id put_sized(const char *key, size_t size);
void set_attributes(const char *key, struct version_id id, struct attributes attributes);

/* Every version, the newest first, by its size or as x for a marker: "a:x,2,1 b:7". */
const char *versions_text(void);
#define assert_versions(wanted) ck_assert_str_eq(versions_text(), wanted)

struct lifecycle_tally run_lifecycle(size_t page_rows);
/* No pass is under way in any bucket. */
bool has_no_position(void);
