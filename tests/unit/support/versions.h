/* versions.h: the calls on versions and locks, in the manner of client.h. */
#pragma once

#include "tests/unit/support/client.h"

void set_versioning(enum versioning versioning);
/* Also enables versioning. */
void enable_lock(struct default_retention retention);

/* With NULL the latest, which may be a delete marker. Its stamp says whether there is one. */
struct head find_version(const char *key, const struct version_id *id);
struct version_id latest_id(const char *key);
struct version_id put_version(const char *key, struct slice bytes);
void assert_version(const char *key, struct version_id id, struct slice bytes);

MUST_USE bool try_delete_version(const char *key, struct version_id id, bool bypasses);
void delete_version(const char *key, struct version_id id);
/* It judges no rule. */
MUST_USE bool try_set_lock(const char *key, struct version_id id, struct lock lock);

/* The bucket's usage row or locks row. */
struct counters bucket_counters(enum family family);
