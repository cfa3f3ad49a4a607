#include "source/formats/web/request.h"

#include "source/input/scan.h"

/* The first of these that a status holds decides, once it is cut down to its letters. */
static const struct {
    const char *letters;
    CacheStatus status;
} spellings[] = {
    {"hitmiss", CACHE_HIT_FOR_MISS},
    {"hitpass", CACHE_HIT_FOR_MISS},
    {"hitfor", CACHE_HIT_FOR_MISS},
    {"clientrefresh", CACHE_MISS},
    {"refreshfailold", CACHE_STALE},
    {"refreshmiss", CACHE_EXPIRED},
    {"refreshmodified", CACHE_EXPIRED},
    {"refresh", CACHE_REVALIDATED},
    {"revalidated", CACHE_REVALIDATED},
    {"validatedwithorigin", CACHE_REVALIDATED},
    {"fwdstale", CACHE_EXPIRED},
    {"expired", CACHE_EXPIRED},
    {"updating", CACHE_UPDATING},
    {"stale", CACHE_STALE},
    {"pass", CACHE_BYPASS},
    {"synth", CACHE_GENERATED},
    {"hit", CACHE_HIT},
    {"miss", CACHE_MISS},
    {"fromcache", CACHE_HIT},
    {"prerender", CACHE_HIT},
    {"pipe", CACHE_BYPASS},
    {"tunnel", CACHE_BYPASS},
    {"dynamic", CACHE_BYPASS},
    {"uncacheable", CACHE_BYPASS},
    {"nocache", CACHE_BYPASS},
    {"nostore", CACHE_BYPASS},
    {"generated", CACHE_GENERATED},
    {"redirect", CACHE_GENERATED},
    {"denied", CACHE_GENERATED},
    {"exceeded", CACHE_GENERATED},
    {"none", CACHE_GENERATED},
    {"unknown", CACHE_NONE},
};

CacheStatus cache_status_parse(Bytes text) {
    if (!text.data)
        return CACHE_NOT_LOGGED;
    if (scan_is(text, "HIT") || scan_is(text, "hit") || scan_is(text, "true"))
        return CACHE_HIT;
    if (scan_is(text, "MISS") || scan_is(text, "miss") || scan_is(text, "false"))
        return CACHE_MISS;
    if (scan_is_lacking(text))
        return CACHE_NONE;

    /* Where several caches each add a word, as in "HIT, MISS", the last is nearest the client. */
    text = scan_take_last(&text, ',');
    char letters[64];
    size_t count = 0;
    for (size_t i = 0; i < text.size && count + 1 < sizeof letters; i++) {
        char lower = (char)(text.data[i] | ' ');
        if (lower >= 'a' && lower <= 'z')
            letters[count++] = lower;
    }
    letters[count] = '\0';
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strstr(letters, spellings[i].letters))
            return spellings[i].status;
    return CACHE_OTHER;
}

static bool says_no(Bytes flag) {
    return scan_is(flag, "0") || scan_is(flag, "no") || scan_is(flag, "false");
}

void web_set_header(WebRequest *request, Header header, Bytes text) {
    if (scan_is(text, "-") || (header == HEADER_SET_COOKIE && says_no(text)))
        text.size = 0;
    request->headers[header] = text;
}
