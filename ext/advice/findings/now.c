/* What the cache does today, by the log's own cache status. */
#include "advice/finding.h"

static bool measure(Study *study) {
    const Tally *tally = &study->workload->trace->reading.tally;
    return tally->server_lookups == 0 ||
           study_put(study, "observed",
                     object_value((Field[]){
                         {"reads", count_value(tally->server_lookups)},
                         {"hits", count_value(tally->server_hits)},
                         {"hit_rate", rate_value(tally->server_hits, tally->server_lookups)},
                         {0},
                     }));
}

static void say_observed(View advice, Buffer *text) {
    if (!view_has(advice, "observed"))
        return;
    View observed = view_object(advice, "observed");
    buffer_printf(next_sentence(text), "The log says that the server hit %s of %s",
                  hit_rate_of(advice, observed, "hit_rate").text,
                  show_counted(view_count(observed, "reads"), "read", "reads").text);
    View answer;
    if (advice_answer(advice, &answer))
        buffer_printf(text, ", against %s here", hit_rate_of(advice, answer, "hit_rate").text);
    buffer_append_byte(text, '.');
}

const Finding now_finding = {{"observed"}, measure, say_observed, "Observed"};
