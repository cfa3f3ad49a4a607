/* From a question and a trace to advice.json, whose fields docs/reference/advise.md lists, and from
 * that to words. */
#ifndef LRUBLOOM_ADVICE_ADVICE_H
#define LRUBLOOM_ADVICE_ADVICE_H

#include "advice/question.h"

/* The advice belongs to the job. The trace is of no further use. */
json_t *advise(const Question *asked, const AdviceInput *input);

/* Appends its text. */
static inline bool advice_write(Buffer *text, const json_t *advice) {
    return document_write(text, advice, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

/* These append advice for a person, without a final newline. They read nothing but the JSON, and
 * refuse any that lacks what they need. The text is 80 columns wide but for the settings, which are
 * never broken. The page is one file, with no script and nothing to fetch. */
bool advice_render_text(const json_t *advice, Buffer *text);
bool advice_render_html(const json_t *advice, Buffer *html);

#endif
