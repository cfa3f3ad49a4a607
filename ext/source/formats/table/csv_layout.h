/* What the first rows of a CSV file settle: its separator, its header, and which lines that begin
 * with # are comments. */
#ifndef LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_LAYOUT_H
#define LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_LAYOUT_H

#include "source/formats/web/table.h"
#include "source/input/row.h"

/* The first row is the header, or if there is none the first row that has no # in front. */
typedef struct CsvLayout {
    uint8_t separator;
    uint64_t line;               /* of the first row */
    size_t min_cells, max_cells; /* that every row must have, going by the first */
    bool starts_with_digit;      /* the first row does */
    Buffer header;               /* as written, but for a # in front; empty if there is none */
    Bytes *names;                /* of the `max_cells` columns; without a header, their positions */
    Web *web;                    /* NULL unless the rows are web requests */
} CsvLayout;

/* Takes the header, and all above it, off the input, and binds the reader's columns. */
bool csv_layout_find(Reader *reader, Splitter *splitter, CsvLayout *layout);

/* Whether a row that begins with # is a comment, and not a request whose first cell so begins. */
bool csv_is_comment(const Reader *reader, const CsvLayout *layout, const Row *row);

/* Whether the line has several cells, each of which could be a name. */
bool csv_is_header(Bytes line);

/* A header, or its first cell, without what may stand before the first name: "#", "# columns:". */
Bytes csv_header_without_hash(Bytes text);

#endif
