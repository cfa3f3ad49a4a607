/* From a question and a trace to advice.json, whose fields docs/reference/advise.md lists. */
#ifndef LRUBLOOM_ADVICE_ADVICE_H
#define LRUBLOOM_ADVICE_ADVICE_H

#include "advice/question.h"
#include "trace/trace.h"

/* The advice takes whatever sizes and times there are, and judges for itself which it must have. */
#define ADVICE_NEEDS ((Needs){NEED_OPTIONAL, NEED_OPTIONAL, .takes_sample = true})

typedef struct Evidence {
    const char *source;  /* how SQL would name it, or NULL */
    Trace *trace;        /* read with ADVICE_NEEDS */
    bool samples_to_fit; /* if it is a sample, that is because the whole would not fit */
    Trace *members;      /* NULL unless the question has them */
} Evidence;

/* The advice belongs to the job. The trace is of no further use. */
json_t *advise(Job *job, const Question *asked, Evidence evidence);

/* Appends its text. */
static inline bool advice_write(Buffer *text, const json_t *advice) {
    return document_write(text, advice, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

#endif
