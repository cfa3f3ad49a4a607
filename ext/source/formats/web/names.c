#include "source/formats/web/names.h"

#include "source/input/scan.h"

/* Each list has blanks between its items, and those with an order have the best first. */
typedef struct PartNames {
    const char *name;
    const char *variables; /* of a log_format, as written */

    /* Of columns, in lower case and without punctuation. */
    const char *definite, *vague;
    const char *against; /* words that make it something else */
} PartNames;

#define OTHER_PARTIES "upstream origin backend target proxy referer referrer "

static const PartNames parts[WEB_PART_COUNT] = {
    [WEB_REQUEST] = {"request", "request %r", "request requestline httprequest firstline", "req"},
    [WEB_TARGET] = {"target", "request_uri uri document_uri %U",
                    "requesturi clientrequesturi requesturl urloriginal urlfull csuristem csuri "
                    "httpurl httptarget originalurl requestpath reqpath urlpath uripath",
                    "url uri path target request req resource endpoint page",
                    "upstream origin backend referer referrer ref redirect location file filename "
                    "log script root source route template"},
    [WEB_QUERY] = {"query", "args query_string %q",
                   "args querystring csuriquery urlquery uriquery requestquery querystr",
                   "query qs search", OTHER_PARTIES "cookie"},
    [WEB_METHOD] = {"method", "request_method %m", "requestmethod httpmethod csmethod",
                    "method verb", "upstream origin backend"},
    [WEB_HOST] =
        {"host", "host http_host server_name %{Host}i %V %v",
         "httphost clientrequesthost requesthost reqhost cshost xhostheader hostheader headershost "
         "authority vhost virtualhost urldomain urlhost",
         "host servername domain site",
         OTHER_PARTIES "client remote c source agent node pod machine instance kubernetes "
                       "logger user name hostname computername"},
    [WEB_STATUS] = {"status", "status %>s %s",
                    "edgeresponsestatus downstreamstatus scstatus elbstatuscode responsestatuscode "
                    "responsestatus statuscode httpstatus httpstatuscode responsecode httpcode",
                    "status code response", OTHER_PARTIES "port time size bytes length duration"},
    [WEB_SIZE] =
        {"size", "body_bytes_sent bytes_sent %b %B %O",
         "bodybytessent edgeresponsebytes responsebodybytes responsebodysize responsebodylen "
         "downstreamcontentsize bytessent sentbytes scbytes responsesize responsebytes "
         "respbytes respsize bytesout responselength byteswritten",
         "size bytes length len contentlength sent bytesread",
         OTHER_PARTIES "header headers time duration latency elapsed ms us taken port id "
                       "pid age maxage ttl count ratio connection"},
    [WEB_TIME] = {"time", "time msec time_iso8601 time_local %{usec}t %{msec}t %{sec}t %{%s}t %t",
                  "msec timeiso8601 timelocal edgestarttimestamp startutc starttime",
                  "time timestamp ts datetime date timestampms",
                  "expires expiry modified ingested id"},
    [WEB_DAY] = {"day", "date", "datelocal", "date day", "expires expiry modified"},
    [WEB_CLIENT] = {"client", "remote_addr %a %h",
                    "remoteaddr clientip remoteip cip clientaddr remoteaddress clienthost",
                    "client ip remote", OTHER_PARTIES "server s edge local"},
    [WEB_CACHE_STATUS] = {"cache status",
                          "upstream_cache_status %{cache-status}e %{Varnish:handling}x "
                          "%{Varnish:hitmiss}x sent_http_x_cache %{X-Cache}o",
                          "upstreamcachestatus cachecachestatus xedgeresulttype "
                          "xedgeresponseresulttype cachestatus cacheresult xcache hitmiss",
                          "cache handling hit cs"},
    [WEB_HIT_FLAG] = {"hit", "cache_hit", "cachehit", "hit cached"},
    [WEB_EDGE] = {"edge", "edge_location",
                  "xedgelocation edgelocation edgecolocode edgecoloid datacenter pop colo"},
    [WEB_NODE] = {"node", "hostname server_addr %A",
                  "node nodename pod podname serveraddr scomputername"},
    [WEB_REQUEST_ID] = {"request id", "repeated_request_id", "requestid"},
#define HEADER(header) [WEB_HEADER + HEADER_##header]
    HEADER(USER_AGENT) = {"User-Agent", "http_user_agent %{User-Agent}i",
                          "useragent useragentoriginal", "agent ua"},
    HEADER(ACCEPT_ENCODING) = {"Accept-Encoding", "http_accept_encoding %{Accept-Encoding}i",
                               "acceptencoding", "ae"},
    HEADER(RANGE) = {"Range", "http_range %{Range}i", "httprange", "range", "content"},
    HEADER(CACHE_CONTROL) = {"Cache-Control",
                             "upstream_http_cache_control sent_http_cache_control "
                             "%{Cache-Control}o",
                             "cachecontrol cc", "", "cdn"},
    HEADER(EXPIRES) = {"Expires", "upstream_http_expires sent_http_expires %{Expires}o", "expires",
                       "", "accel"},
    HEADER(AGE) = {"Age", "upstream_http_age sent_http_age %{Age}o", "age", "", "max user"},
    HEADER(ACCEL_EXPIRES) = {"X-Accel-Expires", "upstream_http_x_accel_expires %{X-Accel-Expires}o",
                             "accelexpires"},
    HEADER(SET_COOKIE) = {"Set-Cookie",
                          "upstream_http_set_cookie sent_http_set_cookie %{Set-Cookie}o "
                          "sets_cookie",
                          "setcookie setscookie"},
    HEADER(VARY) = {"Vary", "upstream_http_vary sent_http_vary %{Vary}o", "vary"},
    HEADER(MAX_AGE) = {"max-age", "max_age", "maxage"},
    HEADER(CONTENT_LENGTH) = {"Content-Length",
                              "upstream_http_content_length sent_http_content_length "
                              "%{Content-Length}o",
                              "httpcontentlength sccontentlen headerscontentlength objectsize",
                              "contentlength length"},
    HEADER(CONTENT_RANGE) = {"Content-Range",
                             "upstream_http_content_range sent_http_content_range "
                             "%{Content-Range}o",
                             "contentrange"},
#undef HEADER
};

const char *web_part_name(WebPart part) {
    return parts[part].name;
}

static Bytes list_of(const char *list) {
    return bytes_of_text(list ? list : "");
}

Bytes web_part_variable(WebPart part) {
    Bytes variables = list_of(parts[part].variables);
    return scan_take_word(&variables);
}

/* The letter of an Apache directive has a case. Its argument, and nginx's names, have none. */
static bool is_variable(Bytes name, Bytes known) {
    if (name.size != known.size)
        return false;
    for (size_t i = 0; i < name.size; i++)
        if ((name.data[i] | ' ') != (known.data[i] | ' '))
            return false;
    return known.data[0] != '%' || name.data[name.size - 1] == known.data[name.size - 1];
}

WebPart web_part_of_variable(Bytes name, size_t *rank) {
    if (scan_is(name, "time" DAY_FIRST_SUFFIX) || scan_is(name, "date" DAY_FIRST_SUFFIX))
        name.size -= strlen(DAY_FIRST_SUFFIX);
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++) {
        *rank = 0;
        for (Bytes rest = list_of(parts[part].variables); rest.size > 0; ++*rank)
            if (is_variable(name, scan_take_word(&rest)))
                return part;
    }
    return WEB_NOTHING;
}

/* A name cut into words at its punctuation and capitals: httpRequest.status has three. */
typedef struct Words {
    uint8_t letters[96];
    size_t starts[97], count; /* the last start is the end */
} Words;

static bool is_upper(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z';
}

static void split_words(Bytes name, Words *words) {
    if (name.size > sizeof words->letters)
        name = bytes_after(name, name.size - sizeof words->letters);
    size_t size = 0;
    words->count = 0;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        uint8_t before = i > 0 ? name.data[i - 1] : 0;
        if (!scan_is_letter(byte) && !scan_is_digit(byte))
            continue;
        if ((!scan_is_letter(before) && !scan_is_digit(before)) ||
            (is_upper(byte) && !is_upper(before)))
            words->starts[words->count++] = size;
        words->letters[size++] = byte | ' ';
    }
    words->starts[words->count] = size;
}

static Bytes join_words(const Words *words, size_t first, size_t end) {
    return (Bytes){words->letters + words->starts[first],
                   words->starts[end] - words->starts[first]};
}

/* The place of the word in the list, from 1, or 0. */
static size_t find_in_list(const char *list, Bytes word) {
    Bytes rest = list_of(list);
    for (size_t place = 1; rest.size > 0; place++)
        if (bytes_equal(scan_take_word(&rest), word))
            return place;
    return 0;
}

static bool has_word_of(const Words *words, size_t count, const char *list) {
    for (size_t i = 0; i < count; i++)
        if (find_in_list(list, join_words(words, i, i + 1)))
            return true;
    return false;
}

/* The last word that tells decides, as in httpRequest.responseSize. To nginx, a plain http_ is a
 * header of the request. */
static bool is_of_request(const Words *words, WebPart part) {
    for (size_t i = words->count; i-- > 0;) {
        Bytes word = join_words(words, i, i + 1);
        if (find_in_list("response resp res sent out sc upstream downstream", word))
            return false;
        if (find_in_list("request req received recv in cs rx upload", word))
            return true;
    }
    return part != WEB_SIZE && words->count > 0 && scan_is(join_words(words, 0, 1), "http");
}

static uint8_t rank_words(const Words *words, WebPart part) {
    const PartNames *names = &parts[part];
    bool is_of_answer = part == WEB_SIZE || part >= WEB_HEADER + HEADER_CACHE_CONTROL;
    if (is_of_answer && is_of_request(words, part))
        return NAME_AGAINST;
    for (size_t first = 0; first < words->count; first++) {
        Bytes ending = join_words(words, first, words->count);
        size_t place = find_in_list(names->definite, ending);
        if (!place && !find_in_list(names->vague, ending))
            continue;
        if (has_word_of(words, first, names->against))
            return NAME_AGAINST;
        return place ? (first ? NAME_QUALIFIED : (uint8_t)place)
                     : (first ? NAME_VAGUE_QUALIFIED : NAME_VAGUE);
    }
    return has_word_of(words, words->count, names->against) ? NAME_AGAINST : NAME_SILENT;
}

void web_rank_name(Bytes name, uint8_t ranks[WEB_PART_COUNT]) {
    Words words;
    split_words(name, &words);
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++)
        ranks[part] = scan_is(name, IGNORED_NAME) ? NAME_AGAINST
                      : words.count > 0           ? rank_words(&words, part)
                                                  : NAME_SILENT;
}

bool web_is_name_of_cdn(Bytes name) {
    Words words;
    split_words(name, &words);
    return has_word_of(&words, words.count,
                       "edge cloudflare cloudfront fastly akamai bunny vercel netlify cdn") ||
           scan_begins(name, "httpRequest.cache");
}
