/* Several nodes: what each routing gives, which node is busiest, and what a shield would do. */
#include "advice/finding.h"
#include "base/memory.h"
#include "cache/fleet/partition.h"

enum { HOT_KEYS = 3, SPLIT_STEPS = 10 };

/* The subject with some members changed, where null takes one out. It takes over the reference. */
static bool replay_changed(const Study *study, json_t *members, uint64_t capacity, Totals *totals) {
    Job *job = study->job;
    const Candidate *subject = study_subject(study).candidate;
    json_t *changed = document_keep(job, json_deep_copy(subject->json));
    if (!document_keep(job, members) || !changed || json_object_update(changed, members) != 0)
        return job_out_of_memory(job);
    Candidate *cold = candidate_create(job, "", json_incref(changed), subject->in_bytes);
    Candidate *cache = cold ? candidate_running(job, cold, subject->history) : NULL;
    return cache && replay_one(study->workload, cache, capacity, totals);
}

static json_t *routings_value(const Study *study, const Fleet *fleet, bool *hashing_pays) {
    const Found subject = study_subject(study);
    const Trace *trace = study->workload->trace;
    json_t *rates = json_object();
    for (Routing routing = 0; routing < COUNT_OF(routing_names); routing++) {
        Totals totals;
        if ((routing == ROUTING_CLIENT && !trace->clients) ||
            (routing == ROUTING_LOGGED && trace_logged_nodes(trace) != fleet->nodes) ||
            !replay_changed(study, json_pack("{ss}", "routing", routing_names[routing]),
                            subject.capacity, &totals))
            continue;
        field_put(study->job, rates, routing_names[routing],
                  rate_value(totals.hits, totals.accesses));
        if (routing == ROUTING_HASH)
            *hashing_pays = is_clear_gain(
                study->workload, candidate_hits(subject.candidate, subject.capacity), totals.hits);
    }
    return rates;
}

/* Hashing sends every request for a key to one node, so that is where the load is uneven. */
static json_t *busiest_value(const Study *study, Fleet fleet) {
    Job *job = study->job;
    Trace *trace = study->workload->trace;
    CacheDescription cache = {.fleet = &fleet};
    fleet.routing = fleet.routing == ROUTING_ROUND_ROBIN ? ROUTING_HASH : fleet.routing;
    if (!partition_prepare(job, &cache, false, trace))
        return NULL;
    const Partition *partition = partition_find(trace, &fleet);
    const Share *busiest = partition->shares;
    for (const Share *share = busiest; share < partition->shares + fleet.nodes; share++)
        busiest = share->count > busiest->count ? share : busiest;
    uint32_t *counts = memory_allocate(job, busiest->keys.count, sizeof *counts);
    json_t *keys = json_array();
    for (uint32_t i = 0; counts && i < busiest->count; i++)
        counts[busiest->ids[i]]++;
    for (size_t n = 0; counts && n < min_u64(HOT_KEYS, busiest->keys.count); n++) {
        KeyId hottest = 0;
        for (KeyId id = 0; id < busiest->keys.count; id++)
            hottest = counts[id] > counts[hottest] ? id : hottest;
        Bytes key = dictionary_key(&busiest->keys, hottest);
        key_take_edge(trace, &key);
        list_add(job, keys,
                 object_value((Field[]){{"key", key_value(study, key)},
                                        {"share", rate_value(counts[hottest], busiest->count)},
                                        {0}}));
        counts[hottest] = 0;
    }
    memory_free(job, counts);
    return object_value((Field[]){
        {"routing", json_string(routing_names[fleet.routing])},
        {"node", count_value((uint64_t)(busiest - partition->shares) + 1)},
        {"share", rate_value(busiest->count, trace->count)},
        {"hot_keys", keys},
        {0},
    });
}

/* Gives the shield from none to nine tenths of the room that the tiers have together. */
static json_t *split_value(const Study *study, const Fleet *fleet) {
    const Found subject = study_subject(study);
    const Grid grid = study->answer.grid;
    Capacity given = fleet->shield_capacity;
    capacity_resolve(&given, study->workload->trace);
    const double total =
        fmin((double)subject.capacity * fleet->nodes + (double)given.amount, (double)CAPACITY_MAX);
    uint64_t best_node = subject.capacity, best_shield = given.amount;
    Totals best = *candidate_totals(subject.candidate, subject.capacity), totals;
    for (int step = 0; step < SPLIT_STEPS; step++) {
        const uint64_t node =
            grid_floor(grid, (uint64_t)(total * (SPLIT_STEPS - step) / SPLIT_STEPS / fleet->nodes));
        const uint64_t shield =
            step > 0 ? grid_floor(grid, (uint64_t)fmax(total - (double)node * fleet->nodes, 0)) : 0;
        if (node < grid.least || (step > 0 && shield < grid.least) ||
            !replay_changed(
                study,
                json_pack("{so}", "shield",
                          step > 0 ? shield_value((Capacity){shield, subject.candidate->in_bytes})
                                   : json_null()),
                node, &totals) ||
            !is_clear_gain(study->workload, best.hits, totals.hits))
            continue;
        best = totals;
        best_node = node;
        best_shield = shield;
    }
    return object_value((Field[]){
        {"node_capacity", count_value(best_node)},
        {"shield_capacity", count_value(best_shield)},
        {"hit_rate", rate_value(best.hits, best.accesses)},
        {0},
    });
}

static bool measure(Study *study) {
    const Found subject = study_subject(study);
    const Fleet *fleet = subject.candidate ? subject.candidate->cache.fleet : NULL;
    if (!fleet || !answer_names_a_cache(&study->answer))
        return true;
    const Totals totals = *candidate_totals(subject.candidate, subject.capacity);
    const bool has_nodes = fleet->nodes > 1;
    bool hashing_pays = false;
    json_t *routings = has_nodes ? routings_value(study, fleet, &hashing_pays) : json_null();
    return study_put(
        study, "fleet",
        object_value((Field[]){
            {"nodes", count_value(fleet->nodes)},
            {"routing", json_string(routing_names[fleet->routing])},
            {"hit_rates", routings},
            {"hashing_pays", json_boolean(hashing_pays)},
            {"busiest", has_nodes ? busiest_value(study, *fleet) : json_null()},
            {"shield_hit_rate",
             fleet->has_shield
                 ? rate_value(min_u64(totals.counts.shield_hits, totals.hits), totals.accesses)
                 : json_null()},
            {"best_split", split_value(study, fleet)},
            {0},
        }));
}

static const char *const routing_words[] = {"by round robin", "by a hash of the key", "by client",
                                            "as in the log"};

static const char *words_for(View view) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(routing_names) && !view_says(view, "routing", routing_names[i]))
        i++;
    return routing_words[i];
}

static void say_routings(View fleet, Buffer *text) {
    View rates = view_object(fleet, "hit_rates");
    buffer_printf(next_sentence(text), "The size is that of each of %s, routed %s.",
                  show_counted(view_count(fleet, "nodes"), "node", "nodes").text, words_for(fleet));
    buffer_append_text(next_sentence(text), "They hit ");
    for (size_t i = 0, said = 0; i < COUNT_OF(routing_names); i++)
        if (view_has(rates, routing_names[i]))
            buffer_printf(text, "%s%s %s", joint(said++, json_object_size(rates.json)),
                          show_percent(view_rate(rates, routing_names[i])).text, routing_words[i]);
    buffer_append_text(text, view_flag(fleet, "hashing_pays") ? ", so hashing would pay." : ".");
}

static void say_busiest(View busiest, Buffer *text) {
    View keys = view_list(busiest, "hot_keys");
    buffer_printf(next_sentence(text), "Routed %s, node %s is the busiest, with %s of requests",
                  words_for(busiest), show_count(view_count(busiest, "node")).text,
                  show_percent(view_rate(busiest, "share")).text);
    for (size_t i = 0; i < list_size(keys); i++)
        buffer_printf(text, "%s%s (%s)",
                      i == 0 ? "; its hottest keys are " : joint(i, list_size(keys)),
                      quote(view_text(list_object(keys, i), "key")).text,
                      show_percent(view_rate(list_object(keys, i), "share")).text);
    buffer_append_byte(text, '.');
}

static void say_split(View advice, View split, Buffer *text) {
    View answer;
    if (!advice_answer(advice, &answer) ||
        view_count(split, "node_capacity") == view_count(answer, "capacity"))
        return;
    const uint64_t shield = view_count(split, "shield_capacity");
    buffer_printf(
        next_sentence(text),
        "The same room spares the origin most with %s in each node and %s in a shield: %s "
        "would hit.",
        show_capacity(view_count(split, "node_capacity"), is_in_bytes(advice)).text,
        shield > 0 ? show_capacity(shield, is_in_bytes(advice)).text : "none",
        show_percent(view_rate(split, "hit_rate")).text);
}

static void say_fleet(View advice, Buffer *text) {
    if (!view_has(advice, "fleet"))
        return;
    View fleet = view_object(advice, "fleet");
    if (view_has(fleet, "hit_rates")) {
        say_routings(fleet, text);
        say_busiest(view_object(fleet, "busiest"), text);
    }
    if (view_has(fleet, "shield_hit_rate"))
        buffer_printf(next_sentence(text),
                      "The hit rate includes the %s of reads that the shield answers.",
                      show_percent(view_rate(fleet, "shield_hit_rate")).text);
    say_split(advice, view_object(fleet, "best_split"), text);
}

const Finding fleet_finding = {{"fleet"}, measure, say_fleet, "Fleet", .heading = "The fleet"};
