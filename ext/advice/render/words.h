/* Helps a finding to write plain sentences, which the screen and the page share. They hold text
 * from the advice as it is, and each of those two makes it safe in its own way. */
#ifndef LRUBLOOM_ADVICE_RENDER_WORDS_H
#define LRUBLOOM_ADVICE_RENDER_WORDS_H

#include "advice/render/view.h"
#include "text/show.h"

/* Appends sentences with a NUL between each and the next, or nothing if the advice has nothing on
 * its topic. One that begins with a tab is a line of settings, which is never wrapped. */
typedef void Wording(View advice, Buffer *text);

/* Readies the text for another sentence, and returns it. */
static inline Buffer *next_sentence(Buffer *text) {
    if (text->size > 0)
        buffer_append_byte(text, '\0');
    return text;
}

/* Removes the first sentence from `words`, and returns it. */
static inline Bytes take_sentence(Bytes *words) {
    Bytes sentence = {words->data, strnlen((const char *)words->data, words->size)};
    *words = bytes_after(*words, min_size(sentence.size + 1, words->size));
    return sentence;
}

/* Each text of an array that a view may have, as a sentence, or if `prefix` is a tab as a line. */
static inline void say_each(View view, const char *name, const char *prefix, Buffer *text) {
    View list = view_has(view, name) ? view_list(view, name) : (View){view.job};
    for (size_t i = 0; i < list_size(list); i++)
        buffer_printf(next_sentence(text), "%s%s", prefix, list_text(list, i));
}

/* What goes before item `index` of `count` in a list: nothing, a comma or "and". */
static inline const char *joint(size_t index, size_t count) {
    return index == 0 ? "" : index + 1 < count ? ", " : " and ";
}

static inline Quoted quote(const char *text) {
    return bytes_quote(bytes_of_text(text));
}

/* Sets `answer` to the recommendation, or failing that the fallback. False if there is neither. */
static inline bool advice_answer(View advice, View *answer) {
    const char *name = view_has(advice, "recommendation") ? "recommendation" : "fallback";
    *answer = (View){advice.job, member_given(advice.json, name)};
    return answer->json;
}

static inline View question_of(View advice) {
    return view_object(advice, "question");
}

static inline bool is_asked(View advice, const char *kind) {
    return view_says(question_of(advice), "kind", kind);
}

static inline Shown target_of(View advice) {
    return show_target(view_rate(advice, "target_hit_rate"));
}

/* Whether the answer is measured against the target. */
static inline bool has_target(View advice) {
    return is_asked(advice, "target") || view_flag(question_of(advice), "has_target");
}

static inline const char *server_title(View advice) {
    View question = question_of(advice);
    return view_text(question, view_has(question, "server_title") ? "server_title" : "server");
}

/* Whether the hit rates are those of a cache that was already running when the log began. */
static inline bool is_running(View advice) {
    return view_says(question_of(advice), "start", "running");
}

static inline bool is_in_bytes(View advice) {
    return view_says(question_of(advice), "unit", "bytes");
}

static inline bool is_sampled(View advice) {
    return view_has(view_object(advice, "reading"), "sample");
}

/* What goes before a figure that is an estimate if the advice is from a sample. */
static inline const char *about(View advice) {
    return is_sampled(advice) ? "about " : "";
}

/* A hit rate, never rounded to the other side of the target. */
static inline Shown hit_rate_of(View advice, View view, const char *name) {
    return show_percent_beside(view_rate(view, name), view_rate(advice, "target_hit_rate"));
}

/* What follows a view's `hit_rate`: " ± 0.4%" if the advice is from a sample. */
static inline Shown interval_of(View advice, View view) {
    return is_sampled(advice) ? show_interval(view_rate(view, "hit_rate_error")) : (Shown){""};
}

/* A view's `capacity`, in the advice's unit. */
static inline Shown capacity_of(View advice, View view) {
    return show_capacity(view_count(view, "capacity"), is_in_bytes(advice));
}

#endif
