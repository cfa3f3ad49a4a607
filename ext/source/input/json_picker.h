/* Picks the values at given paths, such as request.uri, out of one JSON object after another.
 *
 * A dot leads into an object, or is part of a member's name. A path leads through an array to each
 * of its elements. */
#ifndef LRUBLOOM_SOURCE_INPUT_JSON_PICKER_H
#define LRUBLOOM_SOURCE_INPUT_JSON_PICKER_H

#include "base/buffer.h"
#include "source/input/json_shape.h"

enum { JSON_PATHS_MAX = 64, JSON_DEPTH_MAX = 128, JSON_SHAPES = 4 };

/* A bit for each path, by its number. */
typedef uint64_t PathSet;

/* A place in a document, as the paths see it. */
typedef struct JsonPlace {
    PathSet ending, passing; /* those that end here, and those that go on */
    size_t depth;            /* how many of their bytes lead here */
    bool is_array, is_in_array;
} JsonPlace;

typedef struct JsonElement {
    Bytes text;
    PathSet paths;
} JsonElement;

/* A shape, and the paths that lead to its gaps. */
typedef struct KnownShape {
    JsonShape shape;
    PathSet gap_paths[SHAPE_GAPS_MAX], arrays;
    uint64_t wanted_gaps;  /* a bit for each that has a path */
    uint64_t element_gaps; /* and for each that is within an array */
} KnownShape;

/* Start with `{.copy.job = job}`. What it finds lasts until the next object. */
typedef struct JsonPicker {
    Buffer copy; /* of the object, to be unescaped in place */
    Bytes paths[JSON_PATHS_MAX];
    size_t path_count;
    PathSet by_initial[256]; /* the paths in which a name may begin with each byte */

    PathSet found, arrays;
    Bytes values[JSON_PATHS_MAX]; /* the first of each path found */
    JsonElement *elements;        /* all that were found within arrays */
    size_t element_count, element_capacity;

    KnownShape known[JSON_SHAPES];
    size_t latest_known, learnt_count;
    uint64_t misses; /* objects in a row that had none of those shapes */

    /* While parsing. */
    size_t gap_starts[SHAPE_GAPS_MAX], gap_count;
    PathSet gap_paths[SHAPE_GAPS_MAX];
    uint64_t element_gaps;
    bool has_wanted_word; /* null, true, false or [], which is no gap */
    JsonPlace next;       /* of the value to come */
    JsonPlace open[JSON_DEPTH_MAX];
    size_t open_count;
} JsonPicker;

/* Paths are numbered from 0, and borrowed. */
void json_picker_add_path(JsonPicker *picker, const char *path);

/* `is_valid` is false for text that is no JSON, or is nested deeper than JSON_DEPTH_MAX. */
bool json_picker_read(JsonPicker *picker, Bytes object, bool *is_valid);

/* A string without its escapes, or a number as written. Null is empty, and so is an empty array.
 * What was not found has no data. */
static inline Bytes json_picker_value(const JsonPicker *picker, size_t path) {
    return picker->found >> path & 1 ? picker->values[path] : (Bytes){0};
}

#endif
