#include "source/formats/web/web.h"

#include "source/formats/web/looks.h"
#include "source/rules/line.h"
#include "text/date.h"

static bool is_storable(int64_t status) {
    return status == 200 || status == 304 || status == 206 || status == 301 || status == 302 ||
           status == 203 || status == 308;
}

/* Of a host that is not empty, such as "shop.example:443" or "[::1]:443". */
static Bytes without_port(Bytes host) {
    if (!scan_is_digit(host.data[host.size - 1]))
        return host;
    Bytes name = host;
    int64_t port;
    if (!scan_integer(scan_take_last(&name, ':'), &port) || name.size == 0)
        return host;
    return scan_ends(name, "]") || scan_find(name, ':') == name.size ? name : host;
}

/* The host of a target such as "http://shop.example/a", with any port; otherwise nothing. */
static Bytes host_in_target(Bytes target) {
    Bytes rest = bytes_after(target, scan_find_either(target, ':', '/'));
    if (!scan_take(&rest, "://"))
        return (Bytes){0};
    return scan_first(rest, scan_find_either(rest, '/', '?'));
}

/* The host, the target and the query, which need copying only if there is more than the target. */
static bool set_key(Reader *reader, Web *web) {
    const WebRequest *request = &web->request;
    Bytes target = request->target;
    bool adds_host =
        !scan_is_lacking(request->host) && (target.data[0] == '/' || !host_in_target(target).data);
    bool adds_query = !scan_is_lacking(request->query);
    reader->access.key = web->url = target;
    if (adds_host || adds_query) {
        Bytes host = adds_host ? without_port(request->host) : scan_first(target, 0);
        size_t url_size = target.size + (adds_query ? 1 + request->query.size : 0);
        web->key.job = reader->input->job;
        web->key.size = 0;
        uint8_t *key = buffer_extend(&web->key, host.size + url_size);
        if (!key)
            return false;
        uint8_t *end = mempcpy(mempcpy(key, host.data, host.size), target.data, target.size);
        if (adds_query)
            memcpy(mempcpy(end, "?", 1), request->query.data, request->query.size);
        reader->access.key = buffer_bytes(&web->key);
        web->url = (Bytes){key + host.size, url_size};
    }
    return reader->access.key.size <= KEY_SIZE_MAX || log_refuse_long_key(reader);
}

/* Squid logs a URL only as far as its ?, unless strip_query_terms is off. */
static bool has_cut_query(const WebRequest *request) {
    return scan_ends(request->target, "?") && request->cache_status.data &&
           scan_begins(request->cache_status, "TCP_");
}

LineKind web_make_row(Reader *reader, Web *web) {
    WebRequest *request = &web->request;
    bool is_get = !request->method.data || scan_is(request->method, "GET");
    if (!is_get && !scan_is(request->method, "HEAD")) /* a spreadsheet may have doubled a quote */
        return scan_begins(request->method, "\"") ? LINE_UNREADABLE : LINE_NO_REQUEST;
    if (scan_is_lacking(request->target))
        return LINE_NO_REQUEST;
    int64_t status = 200;
    if (request->status.data && !scan_integer(request->status, &status))
        status = 0;
    Access *access = &reader->access;
    access->time = request->time;
    if (reader->options.needs.client) {
        Bytes clients = request->client;
        access->client =
            scan_is_lacking(clients) ? 0 : client_hash(bytes_trim(scan_take_last(&clients, ',')));
    }
    request->cache =
        request->cache_status.data ? cache_status_parse(request->cache_status) : CACHE_NOT_LOGGED;
    access->op = is_storable(status) ? OP_GET : OP_PASS;
    if (has_cut_query(request)) {
        reader->tally.cut_queries++;
        access->op = cache_status_is_hit(request->cache) ? access->op : OP_PASS;
    }
    bool lacks_body = access->op == OP_GET && (!is_get || status == 206 || status == 304);
    reader->settled_roles = web->own_roles | (RoleSet)lacks_body << ROLE_SIZE;
    if (lacks_body || !scan_integer(request->size, &access->size) ||
        (access->op == OP_GET && access->size == 0))
        access->size = ABSENT;
    reader->tally.server_lookups += request->cache > CACHE_NONE;
    reader->tally.server_hits += cache_status_is_hit(request->cache);
    if (request->cache != CACHE_NOT_LOGGED || web->header_count > 0 || status == 206) {
        line_read_evidence(request, status, access);
    } else {
        access->evidence = (LineEvidence){0};
        access->stated_size = 0;
    }
    return set_key(reader, web) ? LINE_ROW : LINE_FAILED;
}

void web_list_fields(const Web *web, const Bytes *taken, size_t taken_count, Fields *fields) {
    const WebRequest *request = &web->request;
    Bytes host = scan_is_lacking(request->host) ? host_in_target(request->target) : request->host;
    Bytes clients = request->client, status = request->status;
    while (status.size > 1 && status.data[0] == '0') /* CloudFront's 000 would be no JSON */
        status = bytes_after(status, 1);
    const Field parts[] = {
        {bytes_of_text("host"), host.size > 0 ? without_port(host) : host},
        {bytes_of_text("url"), web->url},
        {bytes_of_text("method"), request->method},
        {bytes_of_text("status"), status, .is_json = true},
        {bytes_of_text("client"), bytes_trim(scan_take_last(&clients, ','))},
        {bytes_of_text("cache_status"), request->cache_status},
    };
    for (const Field *part = parts; part < parts + COUNT_OF(parts); part++) {
        size_t i = 0;
        while (i < taken_count && !bytes_equal(taken[i], part->name))
            i++;
        if (i == taken_count && !scan_is_lacking(part->value))
            (part->is_json ? fields_add_json : fields_add)(fields, part->name, part->value);
    }
}

/* A container sends these to the same stream as its requests. */
static bool is_from_another_logger(Bytes line) {
    Bytes rest = log_without_service(line);
    if (rest.size < line.size) /* the bar may instead be between a request's own fields */
        return !has_http_method(rest);
    if (scan_begins(rest, "#"))
        return true;
    Bytes word = scan_take_word(&rest);
    if (scan_ends(word, "sh:") || scan_is(word, "nginx:") ||
        (scan_begins(word, "AH") && scan_ends(word, ":")))
        return true;
    double time;
    if (scan_begins(word, "[")) { /* Apache's errors: [Fri Mar 01 10:00:00 2024] [core:notice] */
        scan_take_cell(&rest, ']');
        return word.size == sizeof "[Fri" - 1 && scan_begins(rest, " [");
    }
    /* nginx's, which may quote a request: 2024/03/01 10:00:00 [error] 7#7: */
    if (!date_parse(word, &time) || !date_parse_clock(scan_take_word(&rest), &time) ||
        !scan_take(&rest, "[") || rest.size == 0 || !scan_is_letter(rest.data[0]))
        return false;
    scan_take_word(&rest);
    return scan_holds(scan_take_word(&rest), "#") || !has_http_method(line);
}

LineKind web_judge_other_line(Bytes line) {
    return is_from_another_logger(line) ? LINE_ASIDE : LINE_UNREADABLE;
}
