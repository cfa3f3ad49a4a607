#include "advice/servers.h"

#include "advice/fields.h"
#include "advice/search/search.h"
#include "text/show.h"
#include "trace/working_set.h"

#include <inttypes.h>
#include <stdio.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* A MiB of nginx's keys_zone holds about 8,000 keys, and a full zone is kept an eighth empty. */
enum { NGINX_KEYS_PER_MIB = 7000, NGINX_DEFAULT_INACTIVE = 600, NGINX_WAKES_WITHIN = 10 };

/* As 48m or 2530k, with `suffix` after the letter, or in plain bytes. */
static Shown size_setting(uint64_t bytes, const char *suffix) {
    static const char *const letters[] = {"", "k", "m", "g"};
    size_t unit = 0;
    for (; bytes % KIB == 0 && unit + 1 < COUNT_OF(letters); unit++)
        bytes /= KIB;
    Shown shown;
    snprintf(shown.text, sizeof shown.text, "%" PRIu64 "%s%s", bytes, letters[unit],
             unit > 0 ? suffix : "");
    return shown;
}

static bool add_choice(Job *job, Candidates *choices, const char *label, json_t *description) {
    Candidate *choice = candidate_create(job, label, description, true);
    choices->each[choices->count++] = choice;
    return choice;
}

/* The volatile policies are left out: they refuse writes once keys without a TTL fill the room. */
static bool list_redis_choices(const Question *question, Workload *workload, Candidates *choices) {
    static const char *const names[] = {"allkeys-lru", "allkeys-lfu"};
    Job *job = workload->job;
    json_t *version = question->server_version != 0
                          ? document_keep(job, json_real(question->server_version))
                          : NULL;
    for (size_t i = 0; i < COUNT_OF(names) && job_ok(job); i++)
        add_choice(job, choices, names[i],
                   json_pack("{ss, sO*, ss, sO*}", "server", question->server->name, "version",
                             version, "policy", names[i], "ttl", question->ttl_member));
    return job_ok(job);
}

static bool list_redis_settings(Job *job, const Question *question, const Candidate *choice,
                                uint64_t capacity, json_t *settings) {
    (void)question;
    return list_add(job, settings,
                    json_sprintf("maxmemory %s", size_setting(capacity, "b").text)) &&
           list_add(job, settings, json_sprintf("maxmemory-policy %s", choice->label));
}

uint64_t memcached_item_limit(const Trace *trace, uint64_t most) {
    enum { ITEM_OVERHEAD = 512, LIMIT_MAX = 1024 * MIB };
    uint64_t limit = MIB;
    for (uint32_t i = 0; i < trace->count; i++)
        while (limit < (uint64_t)trace->sizes[i] + ITEM_OVERHEAD &&
               2 * limit <= min_u64(most, LIMIT_MAX))
            limit *= 2;
    return limit;
}

/* A memcached with this -I, and its hits when it never has to evict. */
static Candidate *try_item_limit(const Question *question, Workload *workload, uint64_t limit,
                                 uint64_t *hits) {
    json_t *json = json_pack("{ss, sO*}", "server", "memcached", "ttl", question->ttl_member);
    Candidate *choice = NULL;
    if (limit == MIB || field_put(workload->job, json, "max_object", count_value(limit)))
        choice = candidate_create(workload->job, "memcached", json_incref(json), true);
    json_decref(json);
    Totals totals = {0};
    bool is_replayed = choice && replay_one(workload, choice, CAPACITY_MAX, &totals);
    *hits = totals.hits;
    return is_replayed ? choice : NULL;
}

/* -I stays at its default unless that keeps the target out of reach. It is then the least that has
 * nearly all the hits of the largest, and the target too if that has it. */
static bool list_memcached_choices(const Question *question, Workload *workload,
                                   Candidates *choices) {
    uint64_t hits = 0, most = 0;
    Candidate *choice = try_item_limit(question, workload, MIB, &hits);
    uint64_t target = hits_for_rate(workload->counted, question->target);
    uint64_t largest = memcached_item_limit(workload->trace, CAPACITY_MAX);
    if (question_seeks_target(question) && hits < target && largest > MIB)
        try_item_limit(question, workload, largest, &most);
    uint64_t enough = max_u64(plateau_hits(most), most >= target ? target : 0);
    for (uint64_t limit = MIB; choice && hits < enough && limit < largest;) {
        limit *= 2;
        choice = try_item_limit(question, workload, limit, &hits);
    }
    *choices = candidates_of(choice);
    return job_ok(workload->job);
}

static bool list_memcached_settings(Job *job, const Question *question, const Candidate *choice,
                                    uint64_t capacity, json_t *settings) {
    (void)question;
    uint64_t limit = choice->cache.max_object;
    return list_add(job, settings, json_sprintf("-m %" PRIu64, capacity / MIB)) &&
           (limit == MIB || list_add(job, settings, json_sprintf("-I %" PRIu64 "m", limit / MIB)));
}

/* Less than `valid` would drop answers that are still good, and more only keeps use counts. */
double nginx_inactive(double valid) {
    return fmax(valid, NGINX_DEFAULT_INACTIVE);
}

static bool list_nginx_choices(const Question *question, Workload *workload, Candidates *choices) {
    static const char *const labels[] = {"proxy_cache_min_uses 1", "proxy_cache_min_uses 2"};
    Job *job = workload->job;
    double inactive = nginx_inactive(question->ttl);
    WorkingSet keys;
    if (!working_set_measure(job, workload->trace, inactive + NGINX_WAKES_WITHIN, true, &keys))
        return false;
    uint64_t zone = (keys.most / NGINX_KEYS_PER_MIB + 1) * MIB;
    for (size_t i = 0; i < COUNT_OF(labels) && job_ok(job); i++)
        add_choice(job, choices, labels[i],
                   object_value((Field[]){
                       {"server", json_string("nginx")},
                       {"valid", seconds_value(question->ttl)},
                       {"inactive", seconds_value(inactive)},
                       {"min_uses", count_value(i + 1)},
                       {"keys_zone", count_value(zone)},
                       {0},
                   }));
    return job_ok(job);
}

/* The statuses are those that a log's reader takes as cacheable. nginx itself makes a 304 or a 206
 * out of a stored 200. */
static bool list_nginx_settings(Job *job, const Question *question, const Candidate *choice,
                                uint64_t capacity, json_t *settings) {
    uint64_t zone = (uint64_t)json_integer_value(json_object_get(choice->json, "keys_zone"));
    return list_add(job, settings,
                    json_sprintf("proxy_cache_path %s levels=1:2 keys_zone=cache:%s max_size=%s "
                                 "inactive=%s;",
                                 question->cache_path, size_setting(zone, "").text,
                                 size_setting(capacity, "").text,
                                 duration_format(nginx_inactive(question->ttl)).text)) &&
           list_add(job, settings,
                    json_sprintf("proxy_cache_valid 200 203 301 302 308 %s;",
                                 duration_format(question->ttl).text)) &&
           list_add(job, settings, json_sprintf("%s;", choice->label));
}

enum { REDIS, VALKEY, MEMCACHED, NGINX, SERVER_COUNT };

static const ServerAdvisor servers[SERVER_COUNT] = {
    {"redis", {KIB, 32 << 10}, list_redis_choices, list_redis_settings},
    {"valkey", {KIB, 32 << 10}, list_redis_choices, list_redis_settings},
    {"memcached", {MIB, 2 << 20}, list_memcached_choices, list_memcached_settings},
    {"nginx", {KIB, 32 << 10}, list_nginx_choices, list_nginx_settings},
};

/* memcached will not start with less than twice its largest item. */
Grid server_grid(const ServerAdvisor *server, const Candidate *choice) {
    return server == &servers[MEMCACHED] ? (Grid){MIB, 2 * choice->cache.max_object} : server->grid;
}

static bool check_nginx(Job *job, const json_t *options, Question *question) {
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-+@";
    enum { TEN_YEARS = 3650 * 86400 };
    if (question->ttl == NO_TTL)
        return job_fail(job, "nginx needs --ttl, since a log does not say how long an answer stays "
                             "valid; add one such as --ttl 10m");
    if (question->ttl < 1 || question->ttl > TEN_YEARS || question->ttl != floor(question->ttl))
        return member_refuse(job, options, "ttl", "whole seconds from 1s to 3650d for nginx");
    if (!question->cache_path)
        question->cache_path = "/var/cache/nginx-proxy";
    return (*question->cache_path && !question->cache_path[strspn(question->cache_path, plain)]) ||
           member_refuse(job, options, "cache_path", "a path of letters, digits and /._-+@");
}

/* The capacity becomes what the server's setting can say. */
static bool fit_capacity(Job *job, const json_t *options, Question *question) {
    Grid grid = question->server->grid;
    Capacity *capacity = &question->capacity;
    if (!capacity->in_bytes || capacity->amount < grid.least)
        return job_fail(job,
                        "the capacity of %s must be in bytes, such as 2GB, and at least %s, "
                        "not %s",
                        question->server->name, show_capacity(grid.least, true).text,
                        document_quote(json_object_get(options, "capacity")).text);
    if (question->server == &servers[MEMCACHED])
        capacity->amount -= capacity->amount % MIB;
    return true;
}

bool server_options_read(Job *job, const json_t *options, Question *question) {
    const char *names[SERVER_COUNT];
    for (size_t i = 0; i < SERVER_COUNT; i++)
        names[i] = servers[i].name;
    int server = SERVER_COUNT;
    if (!member_choice(job, options, "server", names, SERVER_COUNT, &server) ||
        !member_real(job, options, "server_version", &question->server_version) ||
        !member_text(job, options, "cache_path", &question->cache_path))
        return false;
    if (question->server_version != 0 && server != REDIS && server != VALKEY)
        return job_fail(job, "--server-version is for --server redis or valkey; leave it out");
    if (question->cache_path && server != NGINX)
        return job_fail(job, "--cache-path is for --server nginx; leave it out");
    if (server == SERVER_COUNT)
        return true;
    question->server = &servers[server];
    return (server != NGINX || check_nginx(job, options, question)) &&
           (question->kind != QUESTION_CAPACITY || fit_capacity(job, options, question));
}
