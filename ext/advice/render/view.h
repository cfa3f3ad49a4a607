/* Reads advice that may have come from anywhere.
 *
 * A field that is missing or of the wrong kind fails the job and reads as 0 or "", so a whole
 * rendering needs one job_ok() at its end. */
#ifndef LRUBLOOM_ADVICE_RENDER_PART_H
#define LRUBLOOM_ADVICE_RENDER_PART_H

#include "text/document.h"

/* An object or an array of the advice. */
typedef struct Part {
    Job *job;
    const json_t *json;
} Part;

/* Whether the field is there and not null. */
bool part_has(Part part, const char *name);

Part part_object(Part part, const char *name);
Part part_list(Part part, const char *name);

bool part_flag(Part part, const char *name);
uint64_t part_count(Part part, const char *name);
double part_real(Part part, const char *name); /* from 0 up */
double part_rate(Part part, const char *name); /* from 0 to 1 */

/* The text lasts as long as the advice, and may hold any character but NUL. */
const char *part_text(Part part, const char *name);
bool part_says(Part part, const char *name, const char *text);

/* 0 once the job has failed, which ends every loop over a list. */
size_t list_size(Part list);

Part list_object(Part list, size_t index);
const char *list_text(Part list, size_t index);

/* The recommendation, or failing that the fallback. False if the advice has neither. */
bool advice_answer(Part advice, Part *answer);

#endif
