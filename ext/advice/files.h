/* From paths, and the options that say how to read them, to a trace. */
#ifndef LRUBLOOM_ADVICE_FILES_H
#define LRUBLOOM_ADVICE_FILES_H

#include "base/document.h"
#include "trace/trace.h"

/* The advice takes whatever sizes and times there are, and judges for itself which it must have. */
#define ADVICE_NEEDS ((Needs){NEED_OPTIONAL, NEED_OPTIONAL})

/* Whether any option says how to read files. */
bool options_describe_files(const json_t *options);

/* `*source` becomes the text by which SQL would name the files. The paths must last as long as the
 * trace. */
bool advice_load_files(Job *job, const char *const *paths, size_t count, const json_t *options,
                       Trace *trace, const char **source);

#endif
