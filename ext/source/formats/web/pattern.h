/* An nginx log_format or an Apache LogFormat, as a run of variables with fixed text between. Every
 * web log in text is read by one, whether the user gave it, a format is named, or it was inferred.
 *
 * Two blanks in the fixed text stand for any padding. Besides the servers' own variables there are
 * $time, in any spelling; $numberN, which must be one; and $textN, which may hold blanks. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_PATTERN_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_PATTERN_H

#include "source/formats/web/layout.h"

typedef struct Variable {
    Bytes name;  /* request_time, or %D */
    Bytes after; /* the fixed text that follows it; empty only for the last */
    WebPart part;
    size_t rank;       /* the lowest is used, of those for one part */
    uint8_t stop;      /* the byte that may end it */
    bool is_bare;      /* that byte is a separator, and not a closing quote or bracket */
    bool is_padded;    /* its fixed text has padding */
    bool is_number;    /* or a list of them, or a dash */
    bool is_wordy;     /* it may well hold the separator, as a date or an agent does */
    bool has_preamble; /* a target with something other than the host before it */
    bool adds_dash;    /* to a target with no query, as $uri$is_args$args does */
} Variable;

enum { VARIABLES_MAX = SAMPLE_COLUMNS_MAX, PATTERNS_MAX = 8 };

typedef struct Pattern {
    Bytes before; /* the fixed text at the start */
    Variable variables[VARIABLES_MAX];
    size_t count;
    WebLayout layout; /* whose columns are the variables */

    /* A line must have the variables up to the last that a row needs. It is read as far as the last
     * that is of any use. */
    size_t needed_count, useful_count;
    bool begins_as_common; /* client ident user [time] "request" status size */
    bool must_end; /* a target may hold the separator, which shows only as a field too many */
} Pattern;

/* A file may have lines of several layouts, as when its server's format was changed. */
typedef struct Patterns {
    const Pattern *items[PATTERNS_MAX];
    size_t count;
    bool is_tentative; /* a string that cannot serve is then no error */
} Patterns;

/* Adds the patterns of a string, or of directives as they stand in a server's configuration. They
 * belong to the job. */
bool patterns_compile(Job *job, const char *text, Patterns *patterns);

/* Appends a variable and the fixed text after it, spelled so that they compile to the same. */
void pattern_write_variable(Buffer *text, Bytes name, Bytes after);
void pattern_write_fixed(Buffer *text, Bytes fixed);

/* Appends what would compile to the same patterns, which must be in nginx's spelling. */
void patterns_write(const Patterns *patterns, Buffer *text);

#endif
