/* checked_file.h: the content of a small file in a folder of backups: a value and its CRC32C. */
#pragma once

#include "keys/schema/value.h"

/* Ends what value_begin began, and takes it over. */
struct slice checked_file_end(struct arena *arena, GString *value);
/* As value_open. The cursor has failed if the CRC is wrong, and ends before it. */
struct cursor checked_file_open(struct slice content);
