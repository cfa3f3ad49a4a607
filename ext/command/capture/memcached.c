/* Captures memcached: its settings, a census by its own crawler, and then `watch`. The server drops
 * a watcher's lines rather than slow down, so neither needs a guard. */
#include "command/capture/capture.h"
#include "os/machine.h"
#include "source/formats/memcached/watch.h"
#include "source/input/scan.h"

#include <math.h>
#include <stdio.h>

enum {
    ITEM_OVERHEAD = 59, /* what an item's size counts beyond its key and value */
    KEY_MAX = 250,
};

typedef struct Session {
    Connection *connection;
    size_t read; /* the bytes of the lines that have been taken */
} Session;

/* The next line of a reply, which lasts until the one after. It is "END" once the job has failed.
 */
static Bytes next_line(Session *session) {
    Connection *connection = session->connection;
    for (;;) {
        const Bytes rest = bytes_after(buffer_bytes(&connection->received), session->read);
        const size_t size = scan_find(rest, '\n');
        if (size < rest.size) {
            session->read += size + 1;
            return scan_first(rest, size - (size > 0 && rest.data[size - 1] == '\r'));
        }
        connection_take(connection, session->read);
        session->read = 0;
        if (!job_ok(connection->job) || !connection_receive(connection, true))
            return bytes_of_text("END");
    }
}

static Bytes ask(Session *session, const char *command) {
    connection_send(session->connection, bytes_of_text(shown_of("%s\r\n", command).text));
    return next_line(session);
}

/* Appends the reply's lines as " name=value". */
static bool ask_stats(Session *session, const char *command, Buffer *stats) {
    Bytes line = ask(session, command);
    for (; scan_take(&line, "STAT "); line = next_line(session)) {
        const Bytes name = scan_take_word(&line);
        buffer_printf(stats, " %.*s=%.*s", (int)name.size, name.data, (int)line.size, line.data);
    }
    return job_ok(stats->job) &&
           (scan_is(line, "END") ||
            job_fail(stats->job, "%s answers `%s` with %s; check the URL",
                     session->connection->name.text, command, bytes_quote(line).text));
}

/* 0 if there is none. */
static double number_in(Bytes line, const char *name) {
    Number number = {0};
    return number_parse(memcached_value(line, name), &number) ? number.real : 0;
}

static void add_item(Recording *recording, Bytes line, double server_time, double our_time) {
    uint8_t key[KEY_MAX];
    Bytes rest = bytes_after(line, strlen("key="));
    const size_t size = memcached_decode_key(scan_take_word(&rest), key, sizeof key);
    CensusKey record;
    if (!recording_wants(recording, (Bytes){key, size}, &record))
        return;
    const double expiry = number_in(line, " exp=");
    record.size = (int64_t)fmax(number_in(line, " size=") - ITEM_OVERHEAD - (double)size, 0);
    /* Most hits leave `la` alone, so a fetched item's last use is anywhere from then to now. */
    record.frequency = scan_is(memcached_value(line, " fetch="), "yes");
    record.idle = fmax(server_time - number_in(line, " la="), 0) / (record.frequency ? 2 : 1);
    record.expiry = expiry > 0 ? fmax(our_time + expiry - server_time, 1e-9) : 0;
    recording_add_key(recording, record);
}

/* The crawler may be busy with its own round. Walking the hash table misses no key that moves
 * between lists, but older servers can only walk the lists. */
static bool take_census(Session *session, Recording *recording, double server_time) {
    const double our_time = machine_seconds();
    Bytes line;
    while (scan_begins(line = ask(session, "lru_crawler metadump hash"), "BUSY") &&
           machine_seconds() < our_time + CONNECTION_PATIENCE && !interrupt_came())
        connections_wait(NULL, 0, 0.1);
    if (!scan_begins(line, "key=") && !scan_is(line, "END"))
        line = ask(session, "lru_crawler metadump all");
    for (uint64_t i = 0; scan_begins(line, "key=") && !interrupt_came();
         line = next_line(session)) {
        add_item(recording, line, server_time, our_time);
        job_step(recording->job, i++);
    }
    recording->facts.has_census = scan_is(line, "END");
    if (!recording->facts.has_census && !interrupt_came())
        recording_lacks(recording,
                        "The server would not list its keys, so what it holds is unknown.");
    return job_ok(recording->job);
}

/* Servers before 1.6.20 do not log deletions. */
static bool start_watch(Recording *recording, const Address *address, Stream *stream) {
    Session session = {connection_open(recording->job, address)};
    if (!session.connection)
        return false;
    if (scan_is(ask(&session, "watch fetchers mutations deletions"), "OK") ||
        scan_is(ask(&session, "watch fetchers mutations"), "OK")) {
        connection_take(session.connection, session.read);
        return stream_begin(stream, session.connection, &format_watch);
    }
    recording_lacks(recording, "The server forbids `watch`, so the reads are made up from its "
                               "counters and the keys' last use.");
    return job_ok(recording->job);
}

static bool record_requests(Session *session, Recording *recording, const Address *address,
                            double seconds) {
    Job *job = recording->job;
    Stream stream = {0};
    Buffer first = {.job = job}, last = {.job = job};
    if (!start_watch(recording, address, &stream) || !ask_stats(session, "stats", &first))
        return false;
    recording_start(recording);
    const double end =
        recording->started + (stream.connection ? seconds : fmin(seconds, COUNTING_SECONDS_MAX));
    job_stage(job, "recording requests", 0);
    while (machine_seconds() < end && !interrupt_came() && !recording_is_full(recording) &&
           job_advance(job, 0)) {
        connections_wait(&stream.connection, 1, fmin(end - machine_seconds(), 1));
        if (stream.connection)
            stream_read(&stream, recording);
    }
    if (!stream_end(&stream, recording) || !ask_stats(session, "stats", &last))
        return false;
    recording_stop(recording);
    const Bytes before = buffer_bytes(&first), after = buffer_bytes(&last);
    recording->facts.hits = number_in(after, " get_hits=") - number_in(before, " get_hits=");
    recording->facts.misses = number_in(after, " get_misses=") - number_in(before, " get_misses=");
    return true;
}

bool capture_memcached(Recording *recording, const Address *address, double seconds) {
    Job *job = recording->job;
    if (address->password)
        return job_fail(job, "a capture cannot log in to memcached; leave out the password");
    Session session = {connection_open(job, address)};
    Buffer text = {.job = job};
    if (!session.connection || !ask_stats(&session, "stats", &text) ||
        !ask_stats(&session, "stats settings", &text) || !ask_stats(&session, "stats slabs", &text))
        return false;
    const Bytes stats = buffer_bytes(&text), version = memcached_value(stats, " version=");
    Capture *facts = &recording->facts;
    snprintf(facts->server, sizeof facts->server, "memcached");
    snprintf(facts->version, sizeof facts->version, "%.*s", (int)version.size, version.data);
    facts->capacity = number_in(stats, " limit_maxbytes=");
    facts->used = number_in(stats, " total_malloced=");
    facts->evictions = number_in(stats, " evictions=");
    facts->growth_factor = number_in(stats, " growth_factor=");
    facts->item_size = number_in(stats, " item_size_max=");
    recording_expect_keys(recording, number_in(stats, " curr_items="));
    job_stage(job, "listing the keys", round_to_count(number_in(stats, " curr_items=")));
    return take_census(&session, recording, number_in(stats, " time=")) &&
           (interrupt_came() || record_requests(&session, recording, address, seconds));
}
