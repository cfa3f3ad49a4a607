/* What the parser found in one line, kept so that the lines like it need no parsing.
 *
 * A logger writes the same members in the same order, line after line. The shape of a line is its
 * text with a gap for each string or number that is a value:
 *
 *   {"ts":____,"request":{"uri":"____"},"cached":true,"size":____}
 *
 * Whatever has the same text around the gaps, and a string or a number in each, is valid JSON with
 * its values at the same paths. */
#ifndef LRUBLOOM_SOURCE_INPUT_JSON_SHAPE_H
#define LRUBLOOM_SOURCE_INPUT_JSON_SHAPE_H

#include "base/bytes.h"

/* A longer line, or one with more values, is always parsed. */
enum { SHAPE_SIZE_MAX = 2048, SHAPE_GAPS_MAX = 64 };

typedef struct JsonShape {
    uint8_t text[SHAPE_SIZE_MAX];  /* the line, without its values */
    uint16_t gaps[SHAPE_GAPS_MAX]; /* the place of each in the text */
    size_t size, gap_count;
} JsonShape;

/* `starts` are the places of the values in a valid line, in order: a string's is after its quote.
 * The shape is left blank, and matches nothing, if some number is not a plain decimal. */
void json_shape_learn(JsonShape *shape, Bytes line, const size_t *starts, size_t count);

/* Whether the line has the shape. If so `values` are what fills the gaps, and `escaped` has a bit
 * for each that holds a backslash, and so is not yet known to be valid. */
bool json_shape_match(const JsonShape *shape, Bytes line, Bytes *values, uint64_t *escaped);

#endif
