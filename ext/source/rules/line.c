/* nginx, Varnish and the CDNs agree on the order of X-Accel-Expires, s-maxage, max-age and Expires,
 * and by default none stores an answer that is private or sets a cookie. Where a server has been
 * told otherwise, its statuses show it, and they overrule what is read here. */
#include "source/rules/line.h"

#include "base/hash.h"
#include "source/input/scan.h"
#include "text/date.h"

#include <math.h>

/* A lifetime is packed as a count in the low 14 bits, and one of these units in the top two. */
static const uint32_t lifetime_units[] = {1, 60, 3600, 86400};
enum { COUNT_BITS = 14, COUNT_MAX = (1 << COUNT_BITS) - 1 };

/* A slice's size is kept as its logarithm, in this many steps to a doubling. */
enum { SLICE_STEPS = 16, SLICE_SIZE_MIN = 1 << 12, SLICE_SIZE_MAX = 1 << 30 };

static uint16_t lifetime_pack(double seconds) {
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(lifetime_units) && seconds / lifetime_units[unit] > COUNT_MAX)
        unit++;
    return (uint16_t)(unit << COUNT_BITS | (size_t)fmin(seconds / lifetime_units[unit], COUNT_MAX));
}

uint32_t lifetime_seconds(uint16_t lifetime) {
    return (lifetime & COUNT_MAX) * lifetime_units[lifetime >> COUNT_BITS];
}

int64_t line_slice_size(LineEvidence line) {
    return llround(exp2((double)line.detail / SLICE_STEPS));
}

/* A count of seconds, which may be in quotes that the log has escaped. NAN if there is none. */
static double read_seconds(Bytes text) {
    uint64_t value;
    while (scan_take(&text, "\\x22") || scan_take(&text, "\\") || scan_take(&text, "\""))
        continue;
    const bool is_negative = scan_take(&text, "-");
    const size_t digits = scan_read_digits(text, &value);
    return digits == 0 ? NAN : is_negative ? 0 : digits > 10 ? 1e10 : (double)value;
}

/* What the headers allow: a cause to pass, or else seconds, which are NAN if none are given. */
typedef struct Freshness {
    PassCause forbids;
    double seconds;
} Freshness;

static Freshness read_cache_control(Bytes rest) {
    Freshness freshness = {PASS_NONE, NAN};
    double shared = NAN;
    while (rest.size > 0) {
        Bytes value = scan_take_cell(&rest, ',');
        const Bytes name = bytes_trim(scan_take_cell(&value, '='));
        if (bytes_match(name, "max-age"))
            freshness.seconds = read_seconds(bytes_trim(value));
        else if (bytes_match(name, "s-maxage"))
            shared = read_seconds(bytes_trim(value));
        else if (bytes_match(name, "private"))
            freshness.forbids = PASS_PRIVATE;
        else if (!freshness.forbids &&
                 (bytes_match(name, "no-store") || bytes_match(name, "no-cache")))
            freshness.forbids = PASS_NO_STORE;
    }
    freshness.seconds = isnan(shared) ? freshness.seconds : shared;
    return freshness;
}

/* An Expires of 0 or -1 is a common way to say that the answer has expired already. */
static double read_expires(Bytes text, double now) {
    double time;
    if (text.size <= 2)
        return text.size > 0 ? 0 : NAN;
    return now >= 0 && date_parse(text, &time) ? time - floor(now) : NAN;
}

static Freshness read_freshness(const WebRequest *request, bool counts_age) {
    const Bytes *headers = request->headers;
    Bytes accel = headers[HEADER_ACCEL_EXPIRES];
    const double since = scan_take(&accel, "@") ? floor(request->time) : 0;
    if (!isnan(read_seconds(accel)))
        return (Freshness){PASS_NONE, read_seconds(accel) - since};
    Freshness freshness = read_cache_control(headers[HEADER_CACHE_CONTROL]);
    if (isnan(freshness.seconds))
        freshness.seconds = read_seconds(headers[HEADER_MAX_AGE]);
    if (isnan(freshness.seconds))
        freshness.seconds = read_expires(headers[HEADER_EXPIRES], request->time);
    else if (counts_age)
        freshness.seconds -= fmax(read_seconds(headers[HEADER_AGE]), 0);
    return freshness;
}

/* Returns whether it names User-Agent. */
static bool read_vary(Bytes rest, LineEvidence *line) {
    bool names_agent = false;
    line->vary = rest.size > 0 ? VARY_SOMETHING : rest.data ? VARY_NOTHING : VARY_NOT_LOGGED;
    while (rest.size > 0) {
        const Bytes name = bytes_trim(scan_take_cell(&rest, ','));
        names_agent |= bytes_match(name, "user-agent");
        if (scan_is(name, "*"))
            line->forbids = PASS_PRIVATE;
    }
    return names_agent;
}

/* The products at the end of a User-Agent tell the browser and its version, which decide the
 * encodings that it accepts. The platform before them would only make each kind rarer. */
static Bytes browser_of(Bytes agent) {
    const uint8_t *bracket = agent.data ? memrchr(agent.data, ')', agent.size) : NULL;
    const size_t start = bracket ? (size_t)(bracket + 1 - agent.data) : 0;
    return start < agent.size ? bytes_after(agent, start) : agent;
}

static void read_headers(const WebRequest *request, LineEvidence *line) {
    /* nginx ignores Age. On a hit, it is only the time that the copy has spent in this cache. */
    const bool counts_age =
        (line->is_varnish || line->edge) && !cache_status_is_hit(request->cache);
    const Freshness freshness = read_freshness(request, counts_age);
    if (freshness.forbids || freshness.seconds < 1)
        line->forbids = (freshness.forbids ? freshness.forbids : PASS_NO_STORE) & 7;
    else if (freshness.seconds >= 1)
        line->lifetime = lifetime_pack(freshness.seconds);
}

static void read_client(const WebRequest *request, LineEvidence *line) {
    const Bytes agent = request->headers[HEADER_USER_AGENT];
    const bool varies_by_agent = read_vary(request->headers[HEADER_VARY], line) && agent.data;
    line->has_encoding = !varies_by_agent && web_logs_header(request, HEADER_ACCEPT_ENCODING);
    const Bytes client = line->has_encoding ? request->headers[HEADER_ACCEPT_ENCODING]
                         : varies_by_agent  ? agent
                                            : browser_of(agent);
    line->client = client.size > 0 ? (uint16_t)hash_xxh3(client) : 0;
}

typedef struct Range {
    int64_t first, last, total; /* each is 0 if the header does not give it */
} Range;

/* Reads "bytes=0-99" or "bytes 0-99/1000". Of several ranges, it reads the first. */
static Range read_range(Bytes text) {
    Range range;
    if (!scan_take(&text, "bytes=") && !scan_take(&text, "bytes "))
        return (Range){0};
    text = scan_take_cell(&text, ',');
    if (!scan_integer(scan_take_cell(&text, '-'), &range.first))
        return (Range){0};
    if (!scan_integer(scan_take_cell(&text, '/'), &range.last) || range.last < range.first)
        range.last = 0;
    if (!scan_integer(text, &range.total))
        range.total = 0;
    return range;
}

/* Of a 206. Its Content-Length is the whole object's if it is the origin's and not the client's. */
static int64_t read_part(const WebRequest *request, int64_t length, LineEvidence *line) {
    const Range asked = read_range(request->headers[HEADER_RANGE]);
    const Range given = read_range(request->headers[HEADER_CONTENT_RANGE]);
    const Range range = asked.last > 0 ? asked : given;
    const int64_t span = range.last - range.first + 1;
    int64_t sent;
    if (!scan_integer(request->size, &sent))
        sent = 0;
    if (span >= SLICE_SIZE_MIN && span <= SLICE_SIZE_MAX && range.first % span == 0 &&
        range.first / span <= UINT16_MAX) {
        line->is_slice = true;
        line->client = (uint16_t)(range.first / span);
        line->detail = (unsigned)lround(log2((double)span) * SLICE_STEPS) & 511;
    }
    if (given.total > 0)
        return given.total;
    const bool is_whole = length > (range.last > 0 ? span : 2 * sent) && sent > 0;
    line->is_least_size = !is_whole;
    return is_whole ? length : (given.first > asked.first ? given.first : asked.first) + sent;
}

void line_read_evidence(const WebRequest *request, int64_t http_status, Access *access) {
    LineEvidence line = {.cache = request->cache & 15};
    line.has_headers = web_logs_header(request, HEADER_CACHE_CONTROL) ||
                       web_logs_header(request, HEADER_EXPIRES) ||
                       web_logs_header(request, HEADER_ACCEL_EXPIRES) ||
                       web_logs_header(request, HEADER_MAX_AGE);
    if (request->cache != CACHE_NOT_LOGGED || line.has_headers) {
        if (http_status != 200 && http_status != 203 && http_status != 206 && http_status != 304)
            line.detail =
                (unsigned)(http_status >= 100 && http_status < 600 ? http_status - 99 : 500) & 511;
        line.is_varnish =
            scan_is(request->cache_status, "hit") || scan_is(request->cache_status, "miss");
        if (!scan_is_lacking(request->edge))
            line.edge = (1 + hash_xxh3(request->edge) % 255) & 255;
        if (web_has_header(request, HEADER_SET_COOKIE))
            line.forbids = PASS_COOKIE;
        if (line.has_headers)
            read_headers(request, &line);
        read_client(request, &line);
        if (!line.edge && !scan_is_lacking(request->node))
            line.edge = (1 + hash_xxh3(request->node) % 255) & 255;
    }
    int64_t length;
    if (!scan_integer(request->headers[HEADER_CONTENT_LENGTH], &length))
        length = 0;
    access->stated_size = http_status == 206 ? read_part(request, length, &line) : length;
    access->evidence = line;
}
