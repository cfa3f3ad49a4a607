/* Advice for a person, made from advice.json alone, which may be any JSON at all. */
#ifndef LRUBLOOM_ADVICE_RENDER_RENDER_H
#define LRUBLOOM_ADVICE_RENDER_RENDER_H

#include "text/document.h"

/* Each appends its text, without a final newline. */

/* In 80 columns, but for the settings, which are never broken. */
bool advice_render_text(const json_t *advice, Buffer *text);

/* One file, with no script and nothing to fetch. */
bool advice_render_html(const json_t *advice, Buffer *html);

#endif
