/* From paths, and the options that say how to read them, to a trace. */
#ifndef LRUBLOOM_ADVICE_FILES_H
#define LRUBLOOM_ADVICE_FILES_H

#include "advice/advice.h"

/* Whether any option says how to read files. */
bool options_describe_files(const json_t *options);

/* Fills in the evidence but for its members. The paths must last as long as the trace. */
bool advice_load_files(Job *job, const char *const *paths, size_t count, const json_t *options,
                       Sampling sampling, Evidence *evidence);

#endif
