#include "s3api/object/range.h"

struct bounds {
    bool has_first;
    bool has_last;
    uint64_t first;
    uint64_t last;
};

static bool parse_bounds(struct slice header, struct bounds *out) {
    *out = (struct bounds){0};
    if (!slice_is_any_case(slice_trim(slice_split(&header, '=')), "bytes"))
        return false;
    struct slice first = slice_trim(slice_split(&header, '-'));
    struct slice last = slice_trim(header);
    out->has_first = first.len > 0;
    out->has_last = last.len > 0;
    if (!header.ptr || (out->has_first && !slice_to_number(first, 10, &out->first)) ||
        (out->has_last && !slice_to_number(last, 10, &out->last)))
        return false;
    if (out->has_first && out->has_last)
        return out->first <= out->last;
    return out->has_first || out->has_last;
}

enum range_answer range_resolve(struct slice header, uint64_t size, struct byte_range *out) {
    struct bounds bounds;
    if (!parse_bounds(header, &bounds))
        return RANGE_WHOLE;
    /* Any suffix of an empty object is the whole object, and Content-Range cannot express an empty
     * range. */
    if (size == 0 && !bounds.has_first && bounds.last > 0)
        return RANGE_WHOLE;
    uint64_t start = bounds.has_first ? bounds.first : size - MIN(bounds.last, size);
    if (start >= size)
        return RANGE_OUTSIDE;
    uint64_t last = bounds.has_first && bounds.has_last ? MIN(bounds.last, size - 1) : size - 1;
    *out = (struct byte_range){start, last - start + 1};
    return RANGE_PART;
}

bool range_parse_closed(struct slice header, struct byte_range *out) {
    struct bounds bounds;
    if (!parse_bounds(header, &bounds) || !bounds.has_first || !bounds.has_last ||
        bounds.last > INT64_MAX)
        return false;
    *out = (struct byte_range){bounds.first, bounds.last - bounds.first + 1};
    return true;
}
