/* A look at the first lines of a file, which leaves them unread. */
#ifndef LRUBLOOM_SOURCE_FORMATS_EXCERPT_H
#define LRUBLOOM_SOURCE_FORMATS_EXCERPT_H

#include "source/formats/wrappers.h"
#include "source/input/input.h"

/* The limits of the search for a format or a layout. */
enum {
    EXCERPT_SIZE_MAX = 4 << 20,
    SAMPLE_ROWS_MAX = 1000,
    MISFITS_MAX = 100, /* unreadable lines, after which a format is ruled out */
};

/* Those two limits, lowered to suit a small memory budget. */
static inline size_t excerpt_size_limit(const Job *job) {
    return min_size(job->host->memory / 8, EXCERPT_SIZE_MAX);
}

static inline size_t excerpt_row_limit(const Job *job) {
    enum { BUDGET_PER_ROW = 8192 };
    return min_size(2 + job->host->memory / BUDGET_PER_ROW, SAMPLE_ROWS_MAX);
}

/* A walk over the first lines. Start with `{input}`. */
typedef struct Excerpt {
    Input *input;
    size_t offset;
    Bytes line; /* trimmed; empty after the last. It lasts until the next. */
} Excerpt;

bool excerpt_next(Excerpt *excerpt);

/* Copies of up to SAMPLE_ROWS_MAX of those lines, without their wrappers. */
typedef struct SampleLines {
    Bytes *items;
    size_t count;
    bool has_wrappers;
} SampleLines;

/* Takes the first few hundred lines that `is_wanted` accepts, and then some from further on, since
 * a log may begin with nothing but health checks. They belong to the unwrapper's job. */
bool excerpt_sample(Input *input, Unwrapper *unwrapper,
                    bool (*is_wanted)(Bytes line, bool was_wrapped), SampleLines *lines);

#endif
