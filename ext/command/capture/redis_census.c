#include "command/capture/redis_census.h"

#include "base/memory.h"
#include "os/machine.h"
#include "servers/redis/settings.h"
#include "source/input/scan.h"
#include "text/show.h"

#include <inttypes.h>

/* Small steps keep the server's other clients waiting for under a millisecond. A step that asks
 * about few of its keys can be longer. */
enum { STEP_KEYS = 200, SAMPLED_STEP_KEYS = 600 };

typedef struct Census {
    Node *node;
    Recording *recording;
    const RedisSettings *model;
    bool is_lfu;
    Buffer key, records;
} Census;

/* Takes the next line such as "db3:keys=120,expires=0" off INFO's text. */
static bool take_database(Bytes *info, uint64_t *number, uint64_t *keys) {
    while (info->size > 0) {
        Bytes line = scan_take_cell(info, '\n');
        if (!scan_take(&line, "db"))
            continue;
        line = bytes_after(line, scan_read_digits(line, number));
        if (scan_take(&line, ":keys=") && scan_read_digits(line, keys) > 0)
            return true;
    }
    return false;
}

double redis_count_keys(Bytes info) {
    double count = 0;
    for (uint64_t number, keys; take_database(&info, &number, &keys);)
        count += (double)keys;
    return count;
}

static void ask_about_keys(Census *census, uint64_t database, const redisReply *keys) {
    census->records.size = 0;
    for (size_t i = 0; i < keys->elements; i++) {
        const Bytes key = reply_bytes(keys->element[i]);
        census->key.size = 0;
        if (database > 0)
            buffer_printf(&census->key, "%" PRIu64 ":", database);
        buffer_append(&census->key, key);
        CensusKey record;
        if (!job_ok(census->node->job) ||
            !recording_wants(census->recording, buffer_bytes(&census->key), &record))
            continue;
        buffer_append(&census->records, (Bytes){(const uint8_t *)&record, sizeof record});
        node_queue(census->node, "MEMORY USAGE %b", key.data, key.size);
        node_queue(census->node, "OBJECT %s %b", census->is_lfu ? "FREQ" : "IDLETIME", key.data,
                   key.size);
        node_queue(census->node, "PTTL %b", key.data, key.size);
    }
}

/* The next reply's number; ABSENT if the key has gone, and also if the command is not allowed. */
static int64_t take_number(Census *census, const char *lack) {
    const redisReply *reply = node_reply(census->node);
    if (reply_is_error(reply) && reply->str && !strstr(reply->str, "ASK") &&
        !strstr(reply->str, "MOVED"))
        recording_lacks(census->recording, lack);
    return reply->type == REDIS_REPLY_INTEGER ? reply->integer : ABSENT;
}

static void take_answers(Census *census) {
    enum { NO_SUCH_KEY = -2 };
    CensusKey *records = (CensusKey *)census->records.data;
    for (size_t i = 0; i < census->records.size / sizeof *records; i++) {
        CensusKey key = records[i];
        const int64_t usage = take_number(
            census, "The server forbids MEMORY USAGE, so sizes are taken from the writes.");
        const int64_t use = take_number(
            census, "The server forbids OBJECT, so the order in which it would evict is unknown.");
        const int64_t ttl =
            take_number(census, "The server forbids PTTL, so only the writes show TTLs.");
        if (usage >= 0)
            key.size = (int64_t)value_size_of_usage(
                census->model, dictionary_key(&census->recording->keys, key.id).size,
                (uint64_t)usage, ttl >= 0);
        key.frequency =
            (int16_t)(census->is_lfu && use >= 0 ? (int)min_u64((uint64_t)use, 255) : -1);
        key.idle = census->is_lfu || use < 0 ? 0 : (double)use;
        key.expiry = ttl >= 0 ? machine_seconds() + (double)ttl / 1000 : 0;
        if (ttl != NO_SUCH_KEY)
            recording_add_key(census->recording, key);
    }
}

/* After each step it rests for as long as the step took, so a busy server is asked more slowly. */
static bool scan_database(Census *census, uint64_t database) {
    Node *node = census->node;
    Shown cursor = {"0"};
    if (database > 0 && reply_is_error(node_ask(node, "SELECT %u", (unsigned)database)))
        return false;
    do {
        const double began = machine_seconds();
        const redisReply *reply =
            node_ask(node, "SCAN %s COUNT %d", cursor.text,
                     census->recording->facts.rate < 0.2 ? SAMPLED_STEP_KEYS : STEP_KEYS);
        if (reply->elements != 2 || !reply->element[0]->str || interrupt_came())
            return false;
        cursor = shown_of("%s", reply->element[0]->str);
        job_advance(node->job, reply->element[1]->elements);
        ask_about_keys(census, database, reply->element[1]);
        take_answers(census);
        connections_wait(NULL, 0, machine_seconds() - began);
    } while (strcmp(cursor.text, "0") != 0);
    return true;
}

/* The model of the server's version, or the default one if there is none. */
static const RedisSettings *model_of(Job *job, Capture *facts) {
    json_t *cache = document_keep(job, json_pack("{ss}", "server", facts->server));
    CacheDescription description = {0};
    if (facts->version[0] && cache)
        json_object_set(cache, "version", server_version_value(job, facts->version));
    return job_ok(job) && cache_description_read(job, cache, &description) ? description.settings
                                                                           : NULL;
}

bool redis_take_census(Node *node, Recording *recording, bool *is_complete) {
    Job *job = node->job;
    Census census = {
        node,  recording, model_of(job, &recording->facts), capture_is_lfu(&recording->facts),
        {job}, {job}};
    Buffer info = {.job = job};
    const redisReply *reply = node_ask(node, "INFO keyspace");
    buffer_append(&info, reply_is_error(reply) ? bytes_of_text("db0:keys=1") : reply_bytes(reply));
    Bytes rest = buffer_bytes(&info);
    for (uint64_t number, keys;
         job_ok(job) && *is_complete && take_database(&rest, &number, &keys);)
        *is_complete = scan_database(&census, number);
    return job_ok(job);
}
