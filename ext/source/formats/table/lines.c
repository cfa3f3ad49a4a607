/* One key a line. Blank lines and blanks around a key are dropped; all else is part of the key. */
#include "source/formats/format.h"
#include "source/input/text.h"

static bool next(Reader *reader, bool *found) {
    if (!text_next(reader->input, &reader->access.key))
        return false;
    *found = reader->access.key.size > 0;
    return true;
}

const Format format_lines = {"lines", .content = CONTENT_KEYS, .next = next};
