/* A finding is one thing that the advice has to say, such as why reads miss. Its file in findings/
 * measures it into fields of advice.json, and turns those fields into words for the screen and the
 * page. The words see nothing but the JSON, so stored advice can be shown again.
 *
 * To add a finding, write that file and name it in findings/list.c. */
#ifndef LRUBLOOM_ADVICE_FINDING_H
#define LRUBLOOM_ADVICE_FINDING_H

#include "advice/fields.h"
#include "advice/render/html.h"
#include "advice/search/answer.h"
#include "text/mask.h"

/* What is known once the question has been answered. */
typedef struct Study {
    Job *job;
    const Question *question;
    const AdviceInput *input;
    Workload *workload;
    Comparison entries, bytes; /* of ideal caches; the second only if the workload has sizes */
    Answer answer;
    uint8_t *subject_outcomes; /* see outcomes_of_subject() */
    json_t *json;              /* the advice, with the fields of earlier findings */
} Study;

/* The columns of the screen, and those that labels take up. */
enum { SCREEN_WIDTH = 80, SCREEN_INDENT = 9 };

/* Any of the functions may be NULL. */
typedef struct Finding {
    const char *fields[5]; /* those that it may set; each is null until then */
    bool (*measure)(Study *study);
    Wording *say;

    /* The screen shows the sentences beside the label, and then what `print` appends. */
    const char *label;
    void (*print)(View advice, Buffer *screen);
    bool begins_paragraph;

    /* The page has what `draw` appends, or else the sentences under the heading, if there is one.
     * Background comes at its end. */
    void (*draw)(View advice, Buffer *html);
    const char *heading;
    bool is_background;
} Finding;

/* In the order in which they are measured and shown, and then NULL. */
extern const Finding *const findings[];

/* A path without its folders. */
const char *file_name_of(const char *path);

/* The files' names without their folders, since the advice may be sent on, or else the source. */
Wording say_source;

/* A new array of the places on the plotted curve that a page can move among; see bindings/web. */
json_t *curve_stops(View advice);

/* The cache whose misses are explained and on which changes are tried: the advised one, or if the
 * answer has no size the one that runs now. It may have no candidate. */
static inline Found study_subject(const Study *study) {
    const Answer *answer = &study->answer;
    return answer_names_a_cache(answer)          ? answer->chosen
           : answer->kind == ANSWER_NOT_WORTH_IT ? (Found){0}
                                                 : answer->now.model;
}

/* Sets a field of the advice, and takes over the reference to `value`. */
static inline bool study_put(const Study *study, const char *field, json_t *value) {
    return field_put(study->job, study->json, field, value) && job_ok(study->job);
}

/* Adds a sentence to `warnings`, likewise. */
static inline bool study_warn(const Study *study, json_t *sentence) {
    return list_add(study->job, json_object_get(study->json, "warnings"), sentence);
}

/* A key or a family of keys, masked unless the user asked to see them whole. */
static inline json_t *key_value(const Study *study, Bytes key) {
    Masked masked = mask_key(key, study->question->shows_keys);
    return document_string(study->job, masked_bytes(&masked));
}

#endif
