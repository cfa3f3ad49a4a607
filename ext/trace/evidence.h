/* What a web log says about the cache that wrote it: row by row, and as rules for families of
 * paths. source/rules/ gathers the first and works out the second. */
#ifndef LRUBLOOM_TRACE_EVIDENCE_H
#define LRUBLOOM_TRACE_EVIDENCE_H

#include "trace/dictionary.h"

/* What the server's own cache did, in nginx's terms. */
typedef enum CacheStatus {
    CACHE_NOT_LOGGED, /* the log has no such field */
    CACHE_NONE,       /* the field is empty or a dash: no cache was asked */

    /* Answered from the cache without waiting for the origin. */
    CACHE_HIT,
    CACHE_STALE,    /* with an expired copy */
    CACHE_UPDATING, /* with an expired copy, while another request fetched a new one */

    /* Answered after asking the origin. */
    CACHE_MISS,
    CACHE_EXPIRED,      /* the copy was too old, and was fetched again */
    CACHE_REVALIDATED,  /* the copy was too old, and the origin confirmed it */
    CACHE_BYPASS,       /* a rule kept the request from the cache: bypass, pass, pipe, dynamic */
    CACHE_HIT_FOR_MISS, /* the cache remembered that the answer cannot be stored */

    CACHE_GENERATED, /* the edge made the answer itself: synth, a redirect, a denial, a function */
    CACHE_OTHER,     /* a word that does not say, such as CloudFront's Error */
} CacheStatus;

static inline bool cache_status_is_hit(CacheStatus status) {
    return status >= CACHE_HIT && status <= CACHE_UPDATING;
}

/* Whether the cache had a copy when the request came, fresh or not. */
static inline bool cache_status_had_copy(CacheStatus status) {
    return cache_status_is_hit(status) || status == CACHE_EXPIRED || status == CACHE_REVALIDATED;
}

/* Why a read is a pass. */
typedef enum PassCause {
    PASS_NONE,
    PASS_BYPASS,       /* the cache was not asked, or the edge made the answer */
    PASS_STATUS,       /* answers with this HTTP status are not kept */
    PASS_NO_STORE,     /* the headers say no-store or no-cache, or give no time at all */
    PASS_PRIVATE,      /* they say private, or Vary: * */
    PASS_COOKIE,       /* the answer sets a cookie */
    PASS_NEVER_STORED, /* repeats of the path always miss, and no header tells why */
    PASS_UNEXPLAINED,  /* it missed a copy that the cache should have had */
    PASS_CAUSE_COUNT
} PassCause;

static const char *const pass_cause_names[PASS_CAUSE_COUNT] = {
    "none", "bypass", "status", "no_store", "private", "cookie", "never_stored", "unexplained"};

/* What a trace keeps of a row's evidence once the rules have been applied. */
typedef struct Observation {
    uint8_t cache : 4; /* a CacheStatus */
    uint8_t cause : 4; /* a PassCause */
} Observation;

/* What the Vary header says. */
typedef enum Vary { VARY_NOT_LOGGED, VARY_NOTHING, VARY_SOMETHING } Vary;

/* What one line states, in 8 bytes. It is all zeros for a plain 200 in a log without statuses. */
typedef struct LineEvidence {
    uint16_t lifetime;    /* as the headers give it, packed; 0 if they do not */
    uint16_t client;      /* a hash of the Accept-Encoding or the browser; or a slice's number */
    unsigned edge : 8;    /* a hash of the CDN's location, or 0 */
    unsigned detail : 9;  /* the HTTP status, or a slice's size; see source/rules/line.h */
    unsigned cache : 4;   /* a CacheStatus */
    unsigned forbids : 3; /* the PassCause that the headers give */
    unsigned vary : 2;    /* a Vary */
    unsigned has_headers : 1;   /* the log records headers that say what may be kept */
    unsigned has_encoding : 1;  /* `client` stands for the Accept-Encoding */
    unsigned is_slice : 1;      /* the range is aligned, and `client` is its number */
    unsigned is_least_size : 1; /* the object is at least as large as the row's size */
    unsigned is_varnish : 1;    /* the status is spelled as varnishncsa spells it */
} LineEvidence;

static inline bool line_evidence_is_blank(const LineEvidence *evidence) {
    return load_le64((const uint8_t *)evidence) == 0;
}

typedef enum EvidenceLevel {
    EVIDENCE_NONE,
    EVIDENCE_STATUS,
    EVIDENCE_HEADERS,
    EVIDENCE_CENSUS
} EvidenceLevel;

static const char *const evidence_level_names[] = {"none", "status", "headers", "census"};

/* How a family's TTL is known. */
typedef enum TtlBasis {
    TTL_UNKNOWN,  /* its rows have none, so the cache's own applies */
    TTL_AT_LEAST, /* nothing was seen to expire, so its rows outlast the log */
    TTL_LEARNED,  /* it best separates the hits from the expiries */
    TTL_STATED,   /* by the headers */
} TtlBasis;

/* Paths that the cache treats alike. In a sample, the counts are the sample's. */
typedef struct Family {
    Bytes name;           /* a pattern, in which a star stands for an id or the rest of the path */
    unsigned http_status; /* that its paths answer with, or 0 for 200 */
    uint64_t reads, hits; /* the hits are by the log's own status */
    uint64_t passes[PASS_CAUSE_COUNT]; /* by cause; PASS_NONE counts the gets */
    uint32_t paths;
    bool is_cacheable; /* a tenth or more of the reads that reach the cache are gets */
    double ttl;        /* the usual one, or the bound; 0 if unknown */
    TtlBasis ttl_basis;
    bool varies;    /* by browser */
    bool is_sliced; /* each aligned range is an object */
    EvidenceLevel evidence;
} Family;

/* The commonest cause of its passes. A bypass counts only if no other cause has a tenth as many. */
static inline PassCause family_main_cause(const Family *family) {
    PassCause main = PASS_STATUS;
    for (PassCause cause = PASS_STATUS; cause < PASS_CAUSE_COUNT; cause++)
        main = family->passes[cause] > family->passes[main] ? cause : main;
    if (10 * family->passes[main] < family->passes[PASS_BYPASS])
        return PASS_BYPASS;
    return family->passes[main] > 0 ? main : PASS_NONE;
}

enum { FAMILIES_MAX = 1024 };

typedef struct Rules {
    EvidenceLevel level;
    Family *families; /* busiest first */
    size_t family_count;
    uint16_t *family_of; /* by KeyId */
    uint64_t min_uses;   /* the request from which the cache was seen to store a path; usually 1 */
    uint64_t reads_without_ttl; /* repeated gets that are left to the cache's own TTL */
    KeyId *partial_objects;     /* those of which the log shows only parts, so a least size */
    size_t partial_count;
    bool gives_all_ttls; /* the source has no column of its own for them */
    bool has_edges;      /* each location of a CDN keeps its own copies */
} Rules;

#endif
