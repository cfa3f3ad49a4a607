/* What the first rows of a CSV file settle: its separator, its columns, and which are read. */
#ifndef LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_LAYOUT_H
#define LRUBLOOM_SOURCE_FORMATS_TABLE_CSV_LAYOUT_H

#include "base/buffer.h"
#include "source/formats/table/csv_header.h"
#include "source/columns.h"

typedef struct Layout {
    uint8_t separator;
    uint64_t line;               /* of the header, or else of the first row */
    size_t min_cells, max_cells; /* of every row, going by that one */
    bool starts_with_digit;      /* that one does */
    Buffer header;               /* as written, but for a # in front; empty if there is none */
    Bytes *names;                /* of the `max_cells` columns; without a header, their positions */
    Picks picks;

    /* The columns of sizes and times, whether or not this call reads them. */
    Picks measures;
} Layout;

/* Takes the header, and all above it, off the input. */
bool layout_find(Reader *reader, Splitter *splitter, Layout *layout);

/* Whether a row that begins with # is a comment, and not a request whose first cell so begins. */
bool layout_is_comment(const Layout *layout, const Input *input, const Row *row);

#endif
