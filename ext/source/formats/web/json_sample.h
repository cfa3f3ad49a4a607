/* JSON lines as a table, whose columns are the paths of their values, such as request.uri. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_JSON_SAMPLE_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_JSON_SAMPLE_H

#include "source/formats/web/layout.h"

/* Anything before a line's first brace is passed over, and so is a line that is no JSON. Of an
 * array only the first value counts. The columns begin with the members of `mapping`, a log_format
 * for named columns, unless that is NULL. All that the sample points to belongs to the job. */
bool json_sample_make(Job *job, const Bytes *lines, size_t line_count, const char *mapping,
                      WebSample *sample);

/* Whether the first row of such a sample by itself looks like a web request. */
bool json_sample_has_request(const WebSample *sample);

#endif
