/* Captures Redis or Valkey: its settings, a census, and then MONITOR for as long as that is safe.
 */
#include "base/memory.h"
#include "command/capture/capture.h"
#include "command/capture/redis_census.h"
#include "os/machine.h"
#include "source/input/scan.h"

#include <math.h>
#include <stdio.h>

/* Shares of a core. MONITOR can make a write nine times as costly. */
#define BUSY_LOAD 0.5
#define OVERLOAD 0.85
#define CHECK_SECONDS 0.25

enum { BUFFER_MAX = 8000000, ROOM_PER_BUFFER = 20 };

/* What the capture itself adds to used_memory: a latency histogram of 24 kB for each of its
 * commands, and its connection's buffers. */
enum { OWN_BYTES = 200000 };

/* What INFO said at one moment. */
typedef struct Counters {
    double time, cpu, hits, misses;
} Counters;

typedef struct Primary {
    Address address;
    Node *node;
    Stream stream;
    long long monitor_id; /* its CLIENT ID */
    double room;          /* the memory that a buffer could take without harm */
    Counters first, checked;
} Primary;

typedef struct Cluster {
    Recording *recording;
    Primary each[CONNECTIONS_MAX];
    size_t count;
} Cluster;

static Bytes ask_info(Node *node) {
    const redisReply *reply = node_ask(node, "INFO");
    return reply_is_error(reply) ? bytes_of_text("") : reply_bytes(reply);
}

/* Commands run on the main thread, so only that one's time counts. */
static Counters counters_of(Bytes info) {
    const double main_thread = info_number(info, "used_cpu_sys_main_thread") +
                               info_number(info, "used_cpu_user_main_thread");
    return (Counters){machine_seconds(),
                      main_thread > 0
                          ? main_thread
                          : info_number(info, "used_cpu_sys") + info_number(info, "used_cpu_user"),
                      info_number(info, "keyspace_hits"), info_number(info, "keyspace_misses")};
}

/* The share of a core that it has used since the last check. */
static double check_load(Primary *primary) {
    const Counters before = primary->checked;
    primary->checked = counters_of(ask_info(primary->node));
    return (primary->checked.cpu - before.cpu) /
           fmax(primary->checked.time - before.time, CHECK_SECONDS);
}

/* A line of CLUSTER NODES: id ip:port@bus[,hostname] flags primary ping pong epoch link slots... */
static bool add_primary(Cluster *cluster, const Address *given, Bytes line) {
    Job *job = cluster->recording->job;
    Bytes words[9];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = scan_take_word(&line);
    if (!scan_holds(words[2], "master") || words[8].size == 0)
        return true;
    if (cluster->count == CONNECTIONS_MAX)
        return job_fail(job, "the cluster has more than the limit of %d primaries",
                        CONNECTIONS_MAX);
    Primary *primary = &cluster->each[cluster->count++];
    primary->address = *given;
    if (!scan_holds(words[2], "myself")) {
        Bytes host = scan_take_cell(&words[1], '@');
        Buffer texts[2] = {{job}, {job}};
        buffer_append(&texts[1], scan_take_last(&host, ':'));
        buffer_append(&texts[0], host);
        primary->address.host = buffer_text(&texts[0]);
        primary->address.port = buffer_text(&texts[1]);
        primary->address.path = NULL;
    }
    return job_ok(job) && (primary->node = node_open(job, &primary->address));
}

static bool find_primaries(Cluster *cluster, const Address *address) {
    Node *node = node_open(cluster->recording->job, address);
    if (!node)
        return false;
    if (info_number(ask_info(node), "cluster_enabled") > 0) {
        for (Bytes lines = reply_bytes(node_ask(node, "CLUSTER NODES")); lines.size > 0;)
            if (!add_primary(cluster, address, scan_take_cell(&lines, '\n')))
                return false;
        if (cluster->count == 0)
            recording_lacks(cluster->recording,
                            "The server forbids CLUSTER NODES, so this is one node of a cluster.");
    }
    if (cluster->count == 0)
        cluster->each[cluster->count++] = (Primary){*address, node};
    cluster->recording->facts.nodes = (double)cluster->count;
    return job_ok(node->job);
}

static void copy_value(char to[CAPTURE_TEXT_SIZE], Bytes value) {
    snprintf(to, CAPTURE_TEXT_SIZE, "%.*s", (int)min_u64(value.size, CAPTURE_TEXT_SIZE),
             value.data);
}

/* Returns the number of keys. */
static double read_settings(Cluster *cluster) {
    Capture *facts = &cluster->recording->facts;
    double keys = 0;
    for (Primary *primary = cluster->each; primary < cluster->each + cluster->count; primary++) {
        const Bytes info = ask_info(primary->node);
        const bool is_valkey = info_value(info, "valkey_version").size > 0;
        copy_value(facts->server, bytes_of_text(is_valkey ? "valkey" : "redis"));
        copy_value(facts->version,
                   info_value(info, is_valkey ? "valkey_version" : "redis_version"));
        copy_value(facts->policy, info_value(info, "maxmemory_policy"));
        facts->capacity += info_number(info, "maxmemory");
        primary->checked = counters_of(info);
        keys += redis_count_keys(info);
        if (info.size == 0)
            recording_lacks(cluster->recording,
                            "The server forbids INFO, so its size, policy and load are unknown.");
    }
    const redisReply *reply = node_ask(cluster->each->node, "CONFIG GET maxmemory-samples");
    Number samples = {0};
    if (reply->elements == 2 && number_parse(reply_bytes(reply->element[1]), &samples))
        facts->samples = samples.real;
    else
        recording_lacks(cluster->recording,
                        "The server forbids CONFIG, so maxmemory-samples is taken to be 5.");
    return keys;
}

/* A server that evicts is always full, and makes room for a buffer at the cost of a few keys. */
static void read_memory(Primary *primary, Capture *facts) {
    const Bytes info = ask_info(primary->node);
    const double limit = info_number(info, "maxmemory");
    const double used =
        info_number(info, "used_memory") - info_number(info, "mem_not_counted_for_evict");
    facts->used += fmax(used - OWN_BYTES, 0);
    facts->evictions += info_number(info, "evicted_keys");
    primary->room = limit == 0 ? INFINITY : limit - used;
    if (info_number(info, "evicted_keys") > 0 && strcmp(facts->policy, "noeviction") != 0)
        primary->room = fmax(primary->room, limit / 5);
}

static bool take_census(Cluster *cluster, double keys) {
    Recording *recording = cluster->recording;
    bool is_complete = true;
    recording_expect_keys(recording, keys);
    job_stage(recording->job, "listing the keys", round_to_count(keys));
    for (size_t i = 0; i < cluster->count; i++) {
        Node *node = cluster->each[i].node;
        recording->evicted_in_census -= info_number(ask_info(node), "evicted_keys");
        if (!redis_take_census(node, recording, &is_complete))
            return false;
    }
    if (!is_complete && !interrupt_came())
        recording_lacks(recording, "The server forbids SCAN, so what it holds is unknown.");
    recording->facts.has_census = is_complete;
    for (size_t i = 0; i < cluster->count; i++)
        read_memory(&cluster->each[i], &recording->facts);
    recording->evicted_in_census += recording->facts.evictions;
    return job_ok(recording->job);
}

/* Lines may follow the +OK at once, so they are all left to the stream. */
static bool start_monitor(Primary *primary, bool *is_allowed) {
    Node *node = node_open(primary->node->job, &primary->address);
    if (!node)
        return false;
    primary->monitor_id = node_ask(node, "CLIENT ID")->integer;
    Connection *connection = node->connection;
    if (!connection_send(connection, bytes_of_text("*1\r\n$7\r\nMONITOR\r\n")) ||
        !connection_receive(connection, true))
        return false;
    *is_allowed = connection->received.data[0] == '+';
    return stream_begin(&primary->stream, connection, &format_monitor);
}

/* If CLIENT LIST is forbidden, the largest of any client's buffers stands for ours. */
static double monitor_buffer(Primary *primary) {
    const Bytes list =
        reply_bytes(node_ask(primary->node, "CLIENT LIST ID %lld", primary->monitor_id));
    const uint8_t *at = memmem(list.data, list.size, " omem=", strlen(" omem="));
    uint64_t bytes = 0;
    if (!at)
        return info_number(ask_info(primary->node), "client_recent_max_output_buffer");
    scan_read_digits(bytes_after(list, (size_t)(at - list.data) + strlen(" omem=")), &bytes);
    return (double)bytes;
}

/* Why MONITOR must be left, or NULL. */
static const char *find_danger(Cluster *cluster) {
    for (Primary *primary = cluster->each; primary < cluster->each + cluster->count; primary++) {
        if (check_load(primary) >= OVERLOAD)
            return "MONITOR was left early, as the server neared a whole core.";
        if (monitor_buffer(primary) > fmax(fmin(BUFFER_MAX, primary->room / ROOM_PER_BUFFER), 0))
            return "MONITOR was left early, as the server's buffer for it grew.";
    }
    return NULL;
}

static void follow_requests(Cluster *cluster, double seconds) {
    Recording *recording = cluster->recording;
    Connection *connections[CONNECTIONS_MAX];
    for (size_t i = 0; i < cluster->count; i++)
        connections[i] = cluster->each[i].stream.connection;
    const double end = machine_seconds() + seconds;
    job_stage(recording->job, "recording requests", round_to_count(seconds / CHECK_SECONDS));
    for (double check = machine_seconds() + CHECK_SECONDS;
         machine_seconds() < end && job_ok(recording->job) && !interrupt_came() &&
         !recording_is_full(recording);) {
        connections_wait(connections, cluster->count, fmin(check, end) - machine_seconds());
        for (size_t i = 0; i < cluster->count && connections[i]; i++)
            stream_read(&cluster->each[i].stream, recording);
        if (machine_seconds() < check)
            continue;
        const char *danger = find_danger(cluster);
        if (danger && connections[0]) {
            recording_lacks(recording, danger);
            return;
        }
        check = machine_seconds() + CHECK_SECONDS;
        job_advance(recording->job, 1);
    }
}

static bool end_streams(Cluster *cluster) {
    for (size_t i = 0; i < cluster->count; i++)
        stream_end(&cluster->each[i].stream, cluster->recording);
    return job_ok(cluster->recording->job);
}

/* The counters are read after the census, whose own lookups they would otherwise count. */
static bool record_requests(Cluster *cluster, bool may_monitor, double seconds) {
    Recording *recording = cluster->recording;
    bool is_allowed = true;
    for (size_t i = 0; may_monitor && is_allowed && i < cluster->count; i++)
        if (!start_monitor(&cluster->each[i], &is_allowed))
            return false;
    if (!is_allowed) {
        recording_lacks(recording, "The server forbids MONITOR, so the reads are made up from its "
                                   "counters and the keys' last use.");
        end_streams(cluster);
    }
    recording_start(recording);
    for (Primary *primary = cluster->each; primary < cluster->each + cluster->count; primary++)
        primary->first = primary->checked = counters_of(ask_info(primary->node));
    follow_requests(cluster,
                    may_monitor && is_allowed ? seconds : fmin(seconds, COUNTING_SECONDS_MAX));
    end_streams(cluster);
    recording_stop(recording);
    for (Primary *primary = cluster->each; primary < cluster->each + cluster->count; primary++) {
        const Counters last = counters_of(ask_info(primary->node));
        recording->facts.hits += fmax(last.hits - primary->first.hits, 0);
        recording->facts.misses += fmax(last.misses - primary->first.misses, 0);
    }
    return job_ok(recording->job);
}

bool capture_redis(Recording *recording, const Address *address, double seconds) {
    Cluster *cluster = memory_allocate(recording->job, 1, sizeof *cluster);
    if (!cluster)
        return false;
    cluster->recording = recording;
    if (!find_primaries(cluster, address))
        return false;
    const double keys = read_settings(cluster);
    connections_wait(NULL, 0, 2 * CHECK_SECONDS);
    bool is_busy = false;
    for (size_t i = 0; i < cluster->count; i++)
        is_busy |= check_load(&cluster->each[i]) >= BUSY_LOAD;
    if (is_busy)
        recording_lacks(recording,
                        "MONITOR was skipped, as the server already uses half a core. "
                        "The reads are made up from its counters and the keys' last use.");
    /* Without INFO there is no telling whether MONITOR does harm. */
    const bool may_monitor = !is_busy && recording->facts.version[0];
    return take_census(cluster, keys) &&
           (interrupt_came() || record_requests(cluster, may_monitor, seconds));
}
