/* The options of docs/reference/advise.md, as members of a JSON object. */
#ifndef LRUBLOOM_ADVICE_OPTIONS_H
#define LRUBLOOM_ADVICE_OPTIONS_H

#include "advice/question.h"

/* The first SOURCE_OPTION_COUNT say how to read files. */
enum { SOURCE_OPTION_COUNT = 9, OPTION_COUNT = 23 };
extern const char *const option_names[OPTION_COUNT];

/* `options` may be NULL. */
bool question_read(Job *job, const json_t *options, Question *question);

#endif
