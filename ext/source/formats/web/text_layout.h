/* Works out the log_format of a web log in text from its first lines. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_TEXT_LAYOUT_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_TEXT_LAYOUT_H

#include "source/formats/excerpt.h"
#include "source/formats/web/pattern.h"
#include "source/formats/web/web.h"

/* `name` is that of a format to insist on, or "web" for any. It becomes that of the format found.
 * The patterns belong to `scratch`, and there are none if no request was found. Where two fields
 * could be the same part, the reader's job fails. */
bool text_layout_find(Job *scratch, const Reader *reader, const SampleLines *lines,
                      const char **name, Patterns *patterns);

/* A line of Apache's with a virtual host, or one without, may turn up among the others. */
extern const char *const combined_formats[2];

#endif
