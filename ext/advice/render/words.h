/* The advice in plain sentences, which the screen and the page share. They hold text from the
 * advice as it is, for each to make safe in its own way. */
#ifndef LRUBLOOM_ADVICE_RENDER_WORDS_H
#define LRUBLOOM_ADVICE_RENDER_WORDS_H

#include "advice/render/view.h"
#include "text/show.h"

/* Appends sentences with a NUL between each and the next, or nothing if the advice has nothing on
 * its topic. The screen gives each sentence a line. */
typedef void Wording(View advice, Buffer *text);

/* words_answer.c */
Wording say_shortfall; /* why the target is out of reach */
Wording say_answer;
Wording say_expectation; /* its hit rates */
Wording say_usage;       /* what to know about the settings, or how to get some */
Wording say_cost;
Wording say_policy;
Wording say_observed;

/* words_trace.c */
Wording say_reading;
Wording say_sample;
Wording say_workload;
Wording say_growth;
Wording say_misses;
Wording say_what_if;
Wording say_bloom;

/* One of the advice's `what_if`, as the subject of a sentence. */
void say_change(View change, Buffer *text);

/* The files' names without their folders, since the advice may be sent on, or else the source. */
Wording say_source;

typedef struct Cause {
    const char *name;  /* in the advice */
    const char *label; /* for a legend */
    const char *kind;  /* completes "12% ..." */
} Cause;

enum { CAUSES = 6 };
extern const Cause causes[CAUSES];

/* As in "12.0% first reads and 3.1% expired", the largest first. */
void say_causes(View shares, Buffer *text);

static inline bool is_sampled(View advice) {
    return view_has(view_object(advice, "reading"), "sample");
}

/* What goes before a figure that is an estimate if the advice is from a sample. */
static inline const char *about(View advice) {
    return is_sampled(advice) ? "about " : "";
}

/* What follows a part's `hit_rate`: " ± 0.4%" if the advice is from a sample. */
Shown interval_of(View advice, View view);

/* The `capacity` of a part, in the advice's unit. */
Shown capacity_of(View advice, View view);

/* Readies the text for another sentence, and returns it. */
static inline Buffer *next_sentence(Buffer *text) {
    if (text->size > 0)
        buffer_append_byte(text, '\0');
    return text;
}

/* Removes the first sentence from `words`, and returns it. */
static inline Bytes take_sentence(Bytes *words) {
    Bytes sentence = {words->data, strnlen((const char *)words->data, words->size)};
    *words = bytes_after(*words, min_u64(sentence.size + 1, words->size));
    return sentence;
}

/* What goes before item `index` of `count` in a list: nothing, a comma or "and". */
static inline const char *joint(size_t index, size_t count) {
    return index == 0 ? "" : index + 1 < count ? ", " : " and ";
}

#endif
