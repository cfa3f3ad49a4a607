/* Finds where the rows of a CSV file begin, and what separates their cells. */
#ifndef LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_HEADER_H
#define LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_HEADER_H

#include "source/formats/format.h"
#include "source/input/row.h"

/* The row that sets the width of all: the header, or else the first that has no # in front. */
typedef struct FirstRow {
    bool exists, is_header;
    uint8_t separator;
    size_t offset; /* into the window; 0 for a header, since all above it has been skipped */
    uint64_t lines;
} FirstRow;

bool first_row_find(Reader *reader, Splitter *splitter, FirstRow *first);

/* The end of a remedy, for a file in which the usual separators find so few `cells`. */
const char *separator_hint(const Reader *reader, size_t cells);

/* Whether a line begins with #. Whether that makes it a comment depends on the columns. */
static inline bool line_has_hash(Bytes line) {
    line = text_without_bom(line);
    return line.size > 0 && line.data[0] == '#';
}

/* A header, or its first cell, without what may stand before the first name: "#", "# columns:". */
Bytes header_without_hash(Bytes text);

#endif
