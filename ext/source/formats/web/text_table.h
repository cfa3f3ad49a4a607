/* The first lines of a text log as a table of cells, and the way from that to a pattern. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_TEXT_TABLE_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_TEXT_TABLE_H

#include "source/formats/excerpt.h"
#include "source/formats/web/cutting.h"
#include "source/formats/web/match.h"

/* The state of one search for a layout. */
typedef struct Finder {
    Job *job;
    const Reader *reader;
    const SampleLines *lines;
    Patterns *patterns;
    bool *is_read; /* for each line, by the patterns so far */
    Match match;
    LatestTime time;
    uint8_t separator;
    bool is_by_words; /* the separator is then a blank */
    CutField first[VARIABLES_MAX],
        fields[VARIABLES_MAX]; /* of a group's first line, and any other */
} Finder;

/* A group of lines as a table, and the text around its cells. */
typedef struct Table {
    WebSample sample;
    Bytes *cells;
    Bytes names[VARIABLES_MAX];
    WebLayout layout;
    Bytes before;
    Variable variables[VARIABLES_MAX]; /* with no name unless a signature gave one */
} Table;

Table *create_table(Finder *finder, size_t column_count, size_t row_count);

/* Infers the table's layout, and spells it as a log_format. NULL if the job fails. */
const char *explain_table(Finder *finder, Table *table);

bool is_common_log_format(const WebLayout *layout);

#endif
