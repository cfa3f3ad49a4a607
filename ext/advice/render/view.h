/* Reads advice that may have come from anywhere.
 *
 * A field that is missing or of the wrong kind fails the job and reads as 0 or "", so a whole
 * rendering needs one job_ok() at its end. */
#ifndef LRUBLOOM_ADVICE_RENDER_VIEW_H
#define LRUBLOOM_ADVICE_RENDER_VIEW_H

#include "text/document.h"

/* An object or an array of the advice. */
typedef struct View {
    Job *job;
    const json_t *json;
} View;

/* Whether the field is there and not null. */
bool view_has(View view, const char *name);

View view_object(View view, const char *name);
View view_list(View view, const char *name);

bool view_flag(View view, const char *name);
uint64_t view_count(View view, const char *name);
double view_number(View view, const char *name);
double view_real(View view, const char *name); /* from 0 up */
double view_rate(View view, const char *name); /* from 0 to 1 */

/* The text lasts as long as the advice, and may hold any character but NUL. */
const char *view_text(View view, const char *name);
bool view_says(View view, const char *name, const char *text);

/* 0 once the job has failed, which ends every loop over a list. */
size_t list_size(View list);

View list_object(View list, size_t index);
const char *list_text(View list, size_t index);

#endif
