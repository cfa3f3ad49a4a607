/* Text inside SVG or HTML. */
#ifndef LRUBLOOM_CHART_MARKUP_H
#define LRUBLOOM_CHART_MARKUP_H

#include "base/buffer.h"

/* Appends printable text, escaped for an element or an attribute in double quotes. */
static inline void markup_append(Buffer *markup, const char *text) {
    for (; *text; text++) {
        switch (*text) {
        case '&': buffer_append_text(markup, "&amp;"); break;
        case '<': buffer_append_text(markup, "&lt;"); break;
        case '>': buffer_append_text(markup, "&gt;"); break;
        case '"': buffer_append_text(markup, "&quot;"); break;
        default: buffer_append_byte(markup, (uint8_t)*text);
        }
    }
}

#endif
