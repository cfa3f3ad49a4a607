/* Cuts a line of text into fields as a person would, with no pattern to go by. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_CUTTING_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_CUTTING_H

#include "base/bytes.h"

/* What may stand between fields. */
#define FIELD_SEPARATORS " \t|;,^~#\x01\x1f"

/* The size of the field that the text begins with. It may hold the separator if it is in quotes or
 * brackets, or is a date, a request line, a user agent or a list. A blank stands for a tab too. */
size_t field_measure(Bytes text, uint8_t separator);

/* A field is peeled in layers: whole, without a label, without quotes or brackets, and without a
 * label within those. So the last of size="5", [Length 5] and 5 is 5. */
enum { LAYER_WHOLE, LAYER_UNLABELLED, LAYER_UNQUOTED, LAYER_VALUE, LAYER_COUNT };

typedef struct CutField {
    Bytes layers[LAYER_COUNT];
} CutField;

/* Returns how many fields there are, or 0 if they are more than `capacity`. */
size_t fields_cut(Bytes line, uint8_t separator, CutField *fields, size_t capacity);

/* The same for a line that reads as a sentence, such as: [10:00 INFO] GET /a (200, size=5). It is
 * cut at blanks within brackets and lists too, and the marks around each word are peeled off. */
size_t fields_cut_words(Bytes line, CutField *fields, size_t capacity);

#endif
