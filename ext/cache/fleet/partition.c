#include "cache/fleet/partition.h"

#include "base/hash.h"
#include "base/memory.h"
#include "trace/rearrange.h"

enum { EDGES_MAX = 256 };

static bool has_edges(const Trace *trace) {
    return trace->rules && trace->rules->has_edges;
}

unsigned key_take_edge(const Trace *trace, Bytes *key) {
    unsigned edge = 0;
    size_t size = key->size;
    for (unsigned unit = 1; size > 0 && unit <= 100 && key->data[size - 1] - (unsigned)'0' <= 9;
         unit *= 10)
        edge += unit * (key->data[--size] - (unsigned)'0');
    if (!has_edges(trace) || size < 2 || size == key->size ||
        memcmp(key->data + size - 2, "#e", 2) != 0)
        return 0;
    key->size = size - 2;
    return edge % EDGES_MAX;
}

/* Numbers the edges in order of first appearance, from 1, and returns how many there are. */
static uint32_t rank_edges(const Trace *trace, uint16_t ranks[EDGES_MAX]) {
    uint16_t count = 0;
    for (KeyId id = 0; has_edges(trace) && id < trace->keys.count; id++) {
        Bytes key = dictionary_key(&trace->keys, id);
        const unsigned edge = key_take_edge(trace, &key);
        if (edge > 0 && ranks[edge] == 0)
            ranks[edge] = ++count;
    }
    return count;
}

uint32_t trace_logged_nodes(const Trace *trace) {
    return rank_edges(trace, (uint16_t[EDGES_MAX]){0});
}

/* Gives each row the first id that stands for its object. */
static const KeyId *find_objects(Job *job, const Trace *trace) {
    if (!has_edges(trace))
        return trace->ids;
    const uint64_t mask = power_of_two_from(2 * (uint64_t)trace->keys.count) - 1;
    KeyId *slots = memory_allocate(job, mask + 1, sizeof *slots); /* one past an id */
    KeyId *firsts = memory_resize(job, NULL, trace->keys.count, sizeof *firsts);
    KeyId *ids = memory_resize(job, NULL, trace->count, sizeof *ids);
    if (!slots || !firsts || !ids)
        return NULL;
    for (KeyId id = 0; id < trace->keys.count; id++) {
        Bytes key = dictionary_key(&trace->keys, id), other = {0};
        key_take_edge(trace, &key);
        uint64_t at = hash_xxh3(key) & mask;
        for (; slots[at]; at = (at + 1) & mask) {
            other = dictionary_key(&trace->keys, slots[at] - 1);
            key_take_edge(trace, &other);
            if (bytes_equal(key, other))
                break;
        }
        slots[at] = slots[at] ? slots[at] : id + 1;
        firsts[id] = slots[at] - 1;
    }
    for (uint32_t i = 0; i < trace->count; i++)
        ids[i] = firsts[trace->ids[i]];
    memory_free(job, slots);
    memory_free(job, firsts);
    return ids;
}

/* For the routings that go by the key. */
static uint16_t *route_keys(Job *job, const Trace *trace, const Fleet *fleet) {
    uint16_t ranks[EDGES_MAX] = {0};
    uint16_t *nodes = memory_resize(job, NULL, trace->keys.count, sizeof *nodes);
    rank_edges(trace, ranks);
    for (KeyId id = 0; nodes && id < trace->keys.count && job_step(job, id); id++) {
        Bytes key = dictionary_key(&trace->keys, id);
        const unsigned edge = key_take_edge(trace, &key);
        nodes[id] = (uint16_t)(fleet->routing == ROUTING_LOGGED ? max_u64(ranks[edge], 1) - 1
                               : fleet->has_slots ? hash_slot(key) * fleet->nodes / HASH_SLOTS
                                                  : hash_xxh3(key) % fleet->nodes);
    }
    return nodes;
}

/* The node of each row. All the blocks of a prompt go where its first does. */
static uint16_t *route_rows(Job *job, const Trace *trace, const Fleet *fleet) {
    const bool is_by_key = fleet->routing == ROUTING_HASH || fleet->routing == ROUTING_LOGGED;
    uint16_t *of_key = is_by_key ? route_keys(job, trace, fleet) : NULL;
    uint16_t *nodes = job_ok(job) ? memory_resize(job, NULL, trace->count, sizeof *nodes) : NULL;
    uint32_t node = fleet->nodes - 1;
    for (uint32_t i = 0; nodes && i < trace->count && job_step(job, i); i++) {
        if (!trace->continues || !trace->continues[i])
            node = of_key                             ? of_key[trace->ids[i]]
                   : fleet->routing == ROUTING_CLIENT ? trace->clients[i] % fleet->nodes
                   : node + 1 < fleet->nodes          ? node + 1
                                                      : 0;
        nodes[i] = (uint16_t)node;
    }
    memory_free(job, of_key);
    return job_ok(job) ? nodes : NULL;
}

/* `own_ids` is all NO_KEY, before and after. */
static bool number_keys(Job *job, const Trace *trace, const KeyId *ids, KeyId *own_ids,
                        Share *share) {
    KeyId *whole_ids =
        memory_resize(job, NULL, min_u64(share->count, trace->keys.count) + 1, sizeof(KeyId));
    uint32_t count = 0;
    for (uint32_t i = 0; whole_ids && i < share->count && job_step(job, i); i++) {
        const KeyId id = ids[share->positions[i]];
        const bool is_new = own_ids[id] == NO_KEY;
        whole_ids[count] = id;
        share->ids[i] = own_ids[id] = is_new ? count : own_ids[id];
        count += is_new;
    }
    share->whole_ids = job_ok(job) ? memory_resize(job, whole_ids, count, sizeof(KeyId)) : NULL;
    share->keys = (Dictionary){count, trace->keys.records,
                               .offsets = memory_resize(job, NULL, count, sizeof(uint64_t))};
    for (KeyId id = 0; id < count && share->whole_ids && job_ok(job); id++) {
        own_ids[share->whole_ids[id]] = NO_KEY;
        share->keys.offsets[id] = trace->keys.offsets[share->whole_ids[id]];
    }
    return job_ok(job);
}

static Partition *deal_rows(Job *job, const Trace *trace, const Fleet *fleet) {
    Partition *partition =
        memory_allocate(job, 1, sizeof(Partition) + fleet->nodes * sizeof(Share));
    uint32_t *positions = memory_resize(job, NULL, trace->count, sizeof *positions);
    KeyId *ids = memory_resize(job, NULL, trace->count, sizeof *ids);
    uint16_t *nodes = job_ok(job) ? route_rows(job, trace, fleet) : NULL;
    KeyId *own_ids = trace_allocate_unset(job, trace);
    const KeyId *object_ids = job_ok(job) ? find_objects(job, trace) : NULL;
    if (!job_ok(job) || !partition || !nodes)
        return NULL;
    *partition = (Partition){trace->partitions, trace->ids,   fleet->routing,
                             fleet->has_slots,  fleet->nodes, object_ids};
    uint32_t next[NODES_MAX] = {0};
    for (uint32_t i = 0; i < trace->count; i++)
        partition->shares[nodes[i]].count++;
    for (uint32_t node = 0, begin = 0; node < fleet->nodes; node++) {
        Share *share = &partition->shares[node];
        *share = (Share){share->count, positions + begin, ids + begin};
        next[node] = begin;
        begin += share->count;
    }
    for (uint32_t i = 0; i < trace->count; i++)
        positions[next[nodes[i]]++] = i;
    memory_free(job, nodes);
    for (uint32_t node = 0; node < fleet->nodes && job_ok(job); node++)
        number_keys(job, trace, object_ids, own_ids, &partition->shares[node]);
    memory_free(job, own_ids);
    return job_ok(job) ? partition : NULL;
}

const Partition *partition_find(const Trace *trace, const Fleet *fleet) {
    const Partition *each = trace->partitions;
    while (each && !(each->source == trace->ids && each->count == fleet->nodes &&
                     each->routing == fleet->routing && each->has_slots == fleet->has_slots))
        each = each->next;
    return each;
}

/* The log's statuses are of its own nodes, and say nothing of any others. */
bool partition_gather(Job *job, const Trace *trace, const Partition *partition, const Share *share,
                      Trace *own) {
    static const Rules without_families = {0};
    *own = *trace;
    own->ids = NULL;
    own->clients = NULL;
    own->costs = NULL;
    own->observed = partition->routing == ROUTING_LOGGED ? own->observed : NULL;
    if (!trace_copy_rows(job, own, share->positions, share->count))
        return false;
    own->ids = share->ids;
    own->keys = share->keys;
    own->rules = trace->rules ? &without_families : NULL;
    return true;
}

static bool draw_histories(Job *job, const CacheDescription *cache, const Trace *trace,
                           Partition *partition) {
    for (Share *share = partition->shares; share < partition->shares + partition->count; share++) {
        Job scratch;
        Trace own;
        job_begin_child(&scratch, job, true);
        if (share->count > 0 && !share->history &&
            partition_gather(&scratch, trace, partition, share, &own))
            share->history = history_draw(job, &own, (Retention){cache, -1});
        memory_free_all(&scratch);
        if (!job_adopt(job, &scratch))
            return false;
    }
    return true;
}

static bool check_source(Job *job, const Trace *trace, const Fleet *fleet) {
    if (trace->sample)
        return job_fail(job,
                        "nodes and a shield need every request, but the source is a sample; "
                        "leave out %s, or raise the memory budget with %s",
                        job_remedy(job, "\"sample\"", "--sample"), job_memory_remedy(job));
    if (fleet->routing == ROUTING_CLIENT && !trace->clients && trace->count > 0)
        return job_fail(job, "routing by client needs each request's client, but the source has "
                             "none; give the log itself, or a column called client");
    const uint32_t logged = fleet->routing == ROUTING_LOGGED ? trace_logged_nodes(trace) : 0;
    return fleet->routing != ROUTING_LOGGED || logged == fleet->nodes ||
           job_fail(job,
                    "the routing is 'logged', but the source shows %u nodes with caches of their "
                    "own, not %u; give a log with cache statuses from each, or another routing",
                    logged, fleet->nodes);
}

bool partition_prepare(Job *job, const CacheDescription *cache, bool needs_history, Trace *trace) {
    Partition *partition = (Partition *)partition_find(trace, cache->fleet);
    if (!partition && check_source(job, trace, cache->fleet) &&
        (partition = deal_rows(job->root, trace, cache->fleet)))
        trace->partitions = partition;
    if (partition && needs_history)
        draw_histories(job->root, cache, trace, partition);
    return job_advance(job, 0) && job_ok(job); /* which passes on the root's failure */
}
