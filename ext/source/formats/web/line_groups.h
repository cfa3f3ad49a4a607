/* Finds the patterns of a text log that no named format fits. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_LINE_GROUPS_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_LINE_GROUPS_H

#include "source/formats/web/text_table.h"

/* Whether the line by itself looks like a request in some layout. */
LineKind recognise_request_line(Job *job, Bytes line);

/* Adds a pattern for each group of lines that holds requests, up to `most`. */
bool try_groups(Finder *finder, size_t most);

#endif
