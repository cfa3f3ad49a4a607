/* Infers a layout from a sample of cells.
 *
 * The parts are sought one after another. The candidates for a part are the free columns whose name
 * suits it and whose values agree; failing those, any whose values alone are convincing. Candidates
 * are then compared in pairs by how they behave from row to row. If two remain that would give
 * different requests, the second is kept as a rival, and the caller refuses the log. */
#include "base/memory.h"
#include "source/formats/web/layout.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/names.h"
#include "source/formats/web/web.h"
#include "text/date_spelling.h"

#include <math.h>

/* How a column of numbers behaves over the answers that have a whole body. */
typedef struct Behaviour {
    size_t repeats;    /* rows whose URL was seen before */
    double steadiness; /* how much more often it agrees with that row than with another URL's */
    bool is_constant, is_wide, has_few_values;
    int on_empty; /* the 304s and HEADs on which it falls, less those on which it stays */
} Behaviour;

typedef struct Profile {
    size_t index;
    uint8_t ranks[WEB_PART_COUNT]; /* of its name */
    size_t counts[LOOK_COUNT];     /* of its values */
    bool varies, is_taken;
    Behaviour behaviour;
} Profile;

typedef struct Row {
    Bytes target, host;
    bool is_whole, is_empty; /* a 200 to a GET; a 304 or a HEAD */
    const struct Row *same;  /* the latest whole row before it for the same URL, or NULL */
    size_t index;
} Row;

typedef struct Search {
    const WebSample *sample;
    WebLayout *layout;
    Profile *profiles;
    Row *rows; /* once the target is known, only those that have one */
    size_t row_count;
    const Profile *common_date; /* the date of a Common Log Format line, or NULL */
} Search;

typedef enum Preference { PREFER_FIRST, PREFER_SECOND, UNDECIDED } Preference;
typedef bool Test(const Search *search, const Profile *column, bool is_named);
typedef Preference Comparison(const Search *search, const Profile *a, const Profile *b);

static Bytes cell_of(const Search *search, const Row *row, const Profile *column) {
    const WebSample *sample = search->sample;
    return column ? sample->cells[row->index * sample->column_count + column->index] : (Bytes){0};
}

static Profile *column_for(const Search *search, WebPart part) {
    size_t column = search->layout->columns[part];
    return column ? &search->profiles[column - 1] : NULL;
}

/* The column that many places further on, or NULL. Places mean nothing among named columns. */
static Profile *neighbour(const Search *search, const Profile *column, int places) {
    size_t index = column ? column->index + (size_t)places : SIZE_MAX;
    bool exists = index < search->sample->column_count;
    return exists && (!search->sample->names || search->sample->names[index].size == 0)
               ? &search->profiles[index]
               : NULL;
}

/* Whether at least this percentage of its values have the look. A column of dashes has none. */
static bool has_look(const Profile *column, Look look, size_t percent) {
    return column && column->counts[look] > 0 &&
           column->counts[look] * 100 >= column->counts[LOOKS_ANYTHING] * percent;
}

static bool is_blank(const Profile *column) {
    return column && column->counts[LOOKS_ANYTHING] == 0;
}

static bool is_filled(const Search *search, const Profile *column, size_t percent) {
    return column->counts[LOOKS_ANYTHING] * 100 >= search->row_count * percent;
}

static void profile_values(const Search *search, Profile *column) {
    memset(column->counts, 0, sizeof column->counts);
    column->varies = false;
    Bytes last = {0};
    Looks looks = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes value = cell_of(search, row, column);
        if (scan_is_lacking(value))
            continue;
        if (!bytes_equal(value, last)) {
            column->varies |= last.size > 0;
            looks = looks_of(last = value);
        }
        for (Looks rest = looks; rest; rest &= rest - 1)
            column->counts[__builtin_ctz(rest)]++;
    }
}

static void assign(Search *search, WebPart part, Profile *column) {
    if (column && !column->is_taken && !search->layout->columns[part]) {
        search->layout->columns[part] = (uint16_t)(column->index + 1);
        column->is_taken = true;
    }
}

static Preference prefer_greater(double a, double b) {
    return a > b ? PREFER_FIRST : a < b ? PREFER_SECOND : UNDECIDED;
}

/* The first of these that decides. */
static Preference first_decided(const Preference *preferences, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (preferences[i] != UNDECIDED)
            return preferences[i];
    return UNDECIDED;
}
#define IN_ORDER(...)                                                                              \
    first_decided((Preference[]){__VA_ARGS__}, COUNT_OF(((Preference[]){__VA_ARGS__})))

static Preference by_name(const Profile *a, const Profile *b, WebPart part) {
    return prefer_greater(b->ranks[part], a->ranks[part]);
}

static Preference by_filling(const Profile *a, const Profile *b) {
    return prefer_greater((double)a->counts[LOOKS_ANYTHING], (double)b->counts[LOOKS_ANYTHING]);
}

static bool is_candidate(const Search *search, const Profile *column, WebPart part, Test *test,
                         bool is_named) {
    uint8_t rank = column->ranks[part];
    if (column->is_taken || (is_named ? rank >= NAME_SILENT : rank != NAME_SILENT))
        return false;
    return search->row_count == 0 ? is_named : test(search, column, is_named);
}

/* With no rows, or no `compare`, the better name wins, and then the earlier column. */
static void find_part(Search *search, WebPart part, Test *test, Comparison *compare) {
    Profile *end = search->profiles + search->sample->column_count;
    compare = search->row_count > 0 ? compare : NULL;
    for (int is_named = 1; is_named >= 0 && !search->layout->columns[part]; is_named--) {
        Profile *best = NULL;
        for (Profile *each = search->profiles; each < end; each++)
            if (is_candidate(search, each, part, test, is_named) &&
                (!best || (compare ? compare(search, best, each) : by_name(best, each, part)) ==
                              PREFER_SECOND))
                best = each;
        assign(search, part, best);
        for (Profile *each = search->profiles; best && compare && each < end; each++)
            if (is_candidate(search, each, part, test, is_named) &&
                compare(search, best, each) == UNDECIDED)
                search->layout->rivals[part] = (uint16_t)(each->index + 1);
    }
}

/* Whether the two stand in this relation on nine in ten of the rows that have both. */
static bool mostly(const Search *search, const Profile *a, const Profile *b,
                   bool (*relation)(Bytes a, Bytes b)) {
    size_t both = 0, related = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes first = cell_of(search, row, a), second = cell_of(search, row, b);
        if (!scan_is_lacking(first) && !scan_is_lacking(second)) {
            both++;
            related += relation(first, second);
        }
    }
    return both > 0 && related * 10 >= both * 9;
}

/* The target. A referrer is a URL too, but it is often lacking, and is never a bare path. */

static bool may_be_request(const Search *search, const Profile *column, bool is_named) {
    (void)search, (void)is_named;
    return has_look(column, LOOKS_REQUEST, 50);
}

static bool may_be_method(const Search *search, const Profile *column, bool is_named) {
    (void)search;
    return has_look(column, LOOKS_METHOD, is_named ? 50 : 80);
}

static size_t count_equal(const Search *search, const Profile *column, const char *text) {
    size_t count = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++)
        count += scan_is(cell_of(search, row, column), text);
    return count;
}

/* TRACE is a method, but more often a level of logging or the label of an id. */
static Preference compare_methods(const Search *search, const Profile *a, const Profile *b) {
    return IN_ORDER(
        by_name(a, b, WEB_METHOD),
        prefer_greater(count_equal(search, a, "GET") > 0, count_equal(search, b, "GET") > 0),
        PREFER_FIRST);
}

static bool may_be_target(const Search *search, const Profile *column, bool is_named) {
    const Profile *method = column_for(search, WEB_METHOD);
    size_t requests = method ? method->counts[LOOKS_METHOD] : search->row_count;
    return has_look(column, LOOKS_TARGET, 50) &&
           (is_named || column->counts[LOOKS_ANYTHING] * 10 >= requests * 9);
}

/* The path and query of a request line or a URL. */
static Bytes local_part(Bytes value) {
    WebRequest request = {.target = value};
    if (is_http_method(scan_first(value, scan_find(value, ' '))))
        web_split_request(value, &request);
    Bytes target = request.target;
    size_t slash = scan_find(target, '/');
    if (slash > 0 && scan_begins(bytes_after(target, slash), "//"))
        target = bytes_after(target, slash + 2);
    return bytes_after(target, scan_find(target, '/'));
}

static bool have_same_target(Bytes a, Bytes b) {
    return bytes_equal(local_part(a), local_part(b));
}

static bool have_same_path(Bytes a, Bytes b) {
    a = local_part(a);
    b = local_part(b);
    return bytes_equal(scan_take_cell(&a, '?'), scan_take_cell(&b, '?'));
}

static size_t count_holding(const Search *search, const Profile *column, uint8_t byte) {
    size_t count = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes value = cell_of(search, row, column);
        count += scan_find(value, byte) < value.size;
    }
    return count;
}

/* A framework may log the route that matched, such as /users/:id or /users/{id}, beside the path.
 */
static bool holds_routes(const Search *search, const Profile *column) {
    size_t count = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes value = cell_of(search, row, column);
        if (value.size == 0)
            continue;
        value.size = scan_find(value, '?');
        count += scan_holds(value, "/:") || scan_holds(value, "/{") || scan_holds(value, "/[") ||
                 scan_holds(value, "/<");
    }
    return count * 20 > search->row_count;
}

static Preference compare_requests(const Search *search, const Profile *a, const Profile *b) {
    return IN_ORDER(by_name(a, b, WEB_REQUEST), by_filling(a, b),
                    mostly(search, a, b, have_same_target) ? PREFER_FIRST : UNDECIDED);
}

static Preference compare_targets(const Search *search, const Profile *a, const Profile *b) {
    Preference by_origin = prefer_greater(has_look(a, LOOKS_URL, 50), has_look(b, LOOKS_URL, 50));
    if (mostly(search, a, b, have_same_path))
        return IN_ORDER(prefer_greater((double)count_holding(search, a, '?'),
                                       (double)count_holding(search, b, '?')),
                        by_origin, by_name(a, b, WEB_TARGET), PREFER_FIRST);
    const Profile *after_method = neighbour(search, column_for(search, WEB_METHOD), 1);
    bool is_named = a->ranks[WEB_TARGET] < NAME_SILENT;
    bool are_urls = has_look(a, LOOKS_URL, 50) && has_look(b, LOOKS_URL, 50);
    return IN_ORDER(is_named ? prefer_greater(holds_routes(search, b), holds_routes(search, a))
                             : UNDECIDED,
                    by_name(a, b, WEB_TARGET), prefer_greater(a->varies, b->varies),
                    prefer_greater(has_look(b, LOOKS_URL, 50), has_look(a, LOOKS_URL, 50)),
                    are_urls ? prefer_greater(a == after_method, b == after_method) : UNDECIDED);
}

/* Beside a request line, a URL that says the same is used for its host. Beside a route, it is used
 * for its path. */
static bool repeats_request(const Search *search, const Profile *column, bool is_named) {
    const Profile *request = column_for(search, WEB_REQUEST);
    if (!has_look(column, LOOKS_TARGET, 90) || !is_filled(search, column, 90) || !column->varies)
        return false;
    if (is_named && holds_routes(search, request) && !holds_routes(search, column))
        return true;
    return has_look(column, LOOKS_URL, 90) && mostly(search, column, request, have_same_target);
}

static bool may_be_query(const Search *search, const Profile *column, bool is_named) {
    if (is_named)
        return column->ranks[WEB_QUERY] <= NAME_QUALIFIED || is_blank(column) ||
               has_look(column, LOOKS_QUERY, 50);
    return has_look(column, LOOKS_QUERY, 70) &&
           (neighbour(search, column_for(search, WEB_TARGET), 1) == column ||
            count_holding(search, column, '&') + count_holding(search, column, '?') > 0);
}

/* A cache's own trace has GET too, and its keys may be paths. */
static bool has_cache_commands(const Search *search) {
    for (size_t i = 0; i < search->sample->column_count; i++)
        for (size_t row = 0;
             has_look(&search->profiles[i], LOOKS_METHOD, 1) && row < search->row_count; row++)
            if (bytes_match(cell_of(search, &search->rows[row], &search->profiles[i]), "set"))
                return true;
    return false;
}

/* For a log in which the only paths have a name such as upstream_uri. */
static Profile *only_column_of_paths(const Search *search) {
    Profile *found = NULL, *end = search->profiles + search->sample->column_count;
    for (Profile *each = search->profiles; each < end; each++) {
        if (!has_look(each, LOOKS_TARGET, 90) || has_look(each, LOOKS_URL, 10) ||
            !is_filled(search, each, 90) || !each->varies)
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

static void find_target(Search *search) {
    find_part(search, WEB_METHOD, may_be_method, compare_methods);
    if (!column_for(search, WEB_TARGET) && search->row_count > 0)
        find_part(search, WEB_REQUEST, may_be_request, compare_requests);
    if (column_for(search, WEB_REQUEST)) {
        find_part(search, WEB_TARGET, repeats_request, NULL);
        return;
    }
    find_part(search, WEB_TARGET, may_be_target, compare_targets);
    if (column_for(search, WEB_METHOD) && !search->layout->key_column)
        assign(search, WEB_TARGET, only_column_of_paths(search));
    if (count_holding(search, column_for(search, WEB_TARGET), '?') == 0)
        find_part(search, WEB_QUERY, may_be_query, NULL);
}

/* Rows with no target are some other logger's, and would blur the profiles. */
static void keep_requests(Search *search, const Profile *target) {
    size_t kept = 0;
    for (size_t i = 0; i < search->row_count; i++) {
        search->rows[kept] = search->rows[i];
        search->rows[kept].target = cell_of(search, &search->rows[i], target);
        kept += search->rows[kept].target.size > 0;
    }
    if (kept == search->row_count)
        return;
    search->row_count = kept;
    for (size_t i = 0; i < search->sample->column_count; i++)
        profile_values(search, &search->profiles[i]);
}

/* The time. Of several, the request's own moves in small steps, where an expiry jumps about. */

typedef struct Movement {
    size_t parsed, leaps; /* steps of over a day */
    double first, last, distance;
} Movement;

static Movement follow_times(const Search *search, const Profile *column, bool is_day_first) {
    Movement movement = {0};
    double time;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        if (!web_parse_time(cell_of(search, row, column), is_day_first, &time))
            continue;
        if (movement.parsed++ == 0)
            movement.first = movement.last = time;
        movement.distance += fabs(time - movement.last);
        movement.leaps += fabs(time - movement.last) > 24 * 3600;
        movement.last = time;
    }
    return movement;
}

static bool may_be_time(const Search *search, const Profile *column, bool is_named) {
    return has_look(column, LOOKS_TIME, 70) && is_filled(search, column, 70) &&
           (is_named || !has_look(column, LOOKS_EPOCH, 50) ||
            follow_times(search, column, false).leaps * 2 <= search->row_count);
}

/* A clock that starts from 0 never goes back, as a duration does. */
static bool may_be_stopwatch(const Search *search, const Profile *column, bool is_named) {
    if (!is_named || column->ranks[WEB_TIME] > NAME_VAGUE || !has_look(column, LOOKS_NUMBER, 100))
        return false;
    Movement movement = follow_times(search, column, false);
    return movement.parsed > 2 && movement.distance > 0 &&
           movement.distance <= 1.2 * (movement.last - movement.first);
}

static bool may_be_clock(const Search *search, const Profile *column, bool is_named) {
    (void)is_named;
    return has_look(column, LOOKS_CLOCK, 70) && is_filled(search, column, 70);
}

static bool may_be_day(const Search *search, const Profile *column, bool is_named) {
    (void)is_named;
    return has_look(column, LOOKS_DAY, 70) && is_filled(search, column, 70);
}

/* A collector's own stamp comes before the server's, which is mostly in the Common Log Format. */
static Preference compare_times(const Search *search, const Profile *a, const Profile *b) {
    const double year_2001 = 978307200;
    Movement first = follow_times(search, a, false), second = follow_times(search, b, false);
    return IN_ORDER(
        by_name(a, b, WEB_TIME), prefer_greater(first.first > year_2001, second.first > year_2001),
        prefer_greater(first.distance > 2, second.distance > 2),
        prefer_greater(second.distance > 4 * first.distance + 60,
                       first.distance > 4 * second.distance + 60),
        prefer_greater(count_holding(search, a, '/') > 0, count_holding(search, b, '/') > 0),
        PREFER_FIRST);
}

/* 01/03/2024 is settled by a day above 12, by a change of day, or by an American AM or PM. */
static void settle_day_order(Search *search, const Profile *column) {
    if (!column || count_holding(search, column, '/') + count_holding(search, column, '-') == 0)
        return;
    Movement by_month = follow_times(search, column, false);
    Movement by_day = follow_times(search, column, true);
    Preference order = IN_ORDER(prefer_greater((double)by_month.parsed, (double)by_day.parsed),
                                prefer_greater(by_day.distance, by_month.distance));
    search->layout->is_day_first = order == PREFER_SECOND;
    if (order == UNDECIDED && by_month.first != by_day.first && !count_holding(search, column, 'M'))
        search->layout->rivals[WEB_TIME] = (uint16_t)(column->index + 1);
}

static void find_time(Search *search) {
    if (search->row_count == 0) /* a column called date is then the day, as the W3C has it */
        find_part(search, WEB_DAY, may_be_day, NULL);
    find_part(search, WEB_TIME, may_be_time, compare_times);
    const Profile *time = column_for(search, WEB_TIME);
    if (!time || has_look(time, LOOKS_CLOCK, 70)) {
        find_part(search, WEB_DAY, may_be_day, NULL);
        if (column_for(search, WEB_DAY))
            find_part(search, WEB_TIME, may_be_clock, NULL);
    }
    const Profile *day = column_for(search, WEB_DAY);
    if (day && !column_for(search, WEB_TIME)) {
        search->layout->columns[WEB_DAY] = 0;
        day = NULL;
    }
    settle_day_order(search, day ? day : time);
    find_part(search, WEB_TIME, may_be_stopwatch, NULL);
}

/* The status. A proxy may log its upstream's as well, which is lacking on a hit. */

static bool may_be_status(const Search *search, const Profile *column, bool is_named) {
    if (is_named && column->ranks[WEB_STATUS] <= NAME_QUALIFIED)
        return !is_blank(column);
    size_t zeros = column->counts[LOOKS_FLAG];
    return has_look(column, LOOKS_STATUS, is_named ? 50 : 90) &&
           zeros < column->counts[LOOKS_STATUS] &&
           (is_named || (has_look(column, LOOKS_USUAL_STATUS, 85) &&
                         zeros * 2 < search->row_count && is_filled(search, column, 50)));
}

static bool follows_request(const Search *search, const Profile *column) {
    const Profile *request = column_for(search, WEB_REQUEST);
    return neighbour(search, request ? request : column_for(search, WEB_TARGET), 1) == column;
}

static Preference compare_statuses(const Search *search, const Profile *a, const Profile *b) {
    return IN_ORDER(
        by_name(a, b, WEB_STATUS),
        prefer_greater(count_equal(search, a, "200") > 0, count_equal(search, b, "200") > 0),
        by_filling(a, b), prefer_greater(follows_request(search, a), follows_request(search, b)),
        mostly(search, a, b, bytes_equal) ? PREFER_FIRST : UNDECIDED);
}

/* client ident user [date] "request" status size */
static void find_common_log_format(Search *search) {
    const Profile *request = column_for(search, WEB_REQUEST);
    const Profile *date = neighbour(search, request, -1);
    Profile *status = neighbour(search, request, 1), *size = neighbour(search, request, 2);
    if (!has_look(date, LOOKS_TIME, 70) || !neighbour(search, date, -3) ||
        !(is_blank(status) || has_look(status, LOOKS_STATUS, 90)) ||
        !(is_blank(size) || has_look(size, LOOKS_COUNT, 90)))
        return;
    search->common_date = date;
    assign(search, WEB_TIME, neighbour(search, request, -1));
    assign(search, WEB_STATUS, status);

    /* In the combined format a referrer follows, and an agent, which may be any words. */
    const Profile *referrer = neighbour(search, size, 1);
    Profile *agent = neighbour(search, size, 2);
    if (agent && (is_blank(referrer) || has_look(referrer, LOOKS_URL, 50)) &&
        (is_blank(agent) || has_look(agent, LOOKS_AGENT, 30) || has_look(agent, LOOKS_UNKNOWN, 70)))
        assign(search, WEB_HEADER + HEADER_USER_AGENT, agent);
}

/* The client and the host. Either may be a name with dots. */

static bool may_be_client(const Search *search, const Profile *column, bool is_named) {
    if (is_named)
        return !is_blank(column);
    size_t known = column->counts[LOOKS_ADDRESS] + column->counts[LOOKS_DOTTED];
    return has_look(column, LOOKS_ADDRESS, 15) && known * 2 >= search->row_count;
}

static void find_client(Search *search) {
    Profile *usual = neighbour(search, search->common_date, -3);
    bool has_address = false;
    for (const Profile *each = search->profiles; usual && each < search->common_date; each++)
        has_address |= has_look(each, LOOKS_ADDRESS, 90);
    if (usual && (!has_address || has_look(usual, LOOKS_ADDRESS, 50))) {
        assign(search, WEB_CLIENT, usual);
        Profile *before = neighbour(search, usual, -1);
        if (before && before->index == 0 &&
            count_holding(search, before, ':') == search->row_count &&
            !has_look(before, LOOKS_TIME, 1) && !has_look(before, LOOKS_CLOCK, 1) &&
            (!has_look(before, LOOKS_ADDRESS, 90) || !before->varies))
            assign(search, WEB_HOST, before); /* Apache's vhost_combined, which adds the port */
    }
    find_part(search, WEB_CLIENT, may_be_client, NULL);
}

static bool may_be_host(const Search *search, const Profile *column, bool is_named) {
    if (is_named && column->ranks[WEB_HOST] <= NAME_QUALIFIED)
        return !is_blank(column);
    if (!has_look(column, LOOKS_DOTTED, 50) || !is_filled(search, column, 50))
        return false;
    bool is_user = neighbour(search, search->common_date, -1) == column;
    bool leads = neighbour(search, column_for(search, WEB_CLIENT), -1) == column;
    bool has_name = search->sample->names && search->sample->names[column->index].size > 0;
    return is_named || leads || has_look(column, LOOKS_DOMAIN, 30) ||
           (column->varies && !is_user && !has_name);
}

/* Whether rows with the same `a` have the same `b`, so that `a` tells all that `b` does. */
static bool determines(const Search *search, const Profile *a, const Profile *b) {
    enum { ROWS_BACK = 32 };
    for (size_t i = 1; i < search->row_count; i++) {
        const Row *row = &search->rows[i];
        for (const Row *other = row - min_u64(i, ROWS_BACK); other < row; other++)
            if (bytes_equal(cell_of(search, row, a), cell_of(search, other, a)) &&
                !bytes_equal(cell_of(search, row, b), cell_of(search, other, b)))
                return false;
    }
    return true;
}

/* Names that differ only in their digits, as edge1 and edge2 do, may be machines and not sites. */
static bool names_several_sites(const Search *search, const Profile *column) {
    uint64_t first = 0;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes name = cell_of(search, row, column);
        uint64_t letters = 0;
        for (size_t i = 0; i < name.size; i++)
            letters = scan_is_letter(name.data[i]) ? letters * 31 + name.data[i] : letters;
        if (first && letters && letters != first)
            return true;
        first = first ? first : letters;
    }
    return false;
}

static Preference compare_hosts(const Search *search, const Profile *a, const Profile *b) {
    bool a_tells = determines(search, a, b), b_tells = determines(search, b, a);
    return IN_ORDER(
        by_name(a, b, WEB_HOST), prefer_greater(is_filled(search, a, 95), is_filled(search, b, 95)),
        (a_tells && b_tells) || mostly(search, a, b, bytes_equal) ? PREFER_FIRST : UNDECIDED,
        prefer_greater(a_tells && names_several_sites(search, a),
                       b_tells && names_several_sites(search, b)));
}

/* The size. It is steady for one URL and differs between URLs, which a duration, a port or a
 * counter is not. It falls on a 304, and ranges widely, which the request's length does not. */

static void link_rows(Search *search) {
    const Profile *method = column_for(search, WEB_METHOD);
    const Profile *status = column_for(search, WEB_STATUS);
    const Profile *query = column_for(search, WEB_QUERY);
    for (Row *row = search->rows; row < search->rows + search->row_count; row++) {
        WebRequest request = {.method = cell_of(search, row, method), .target = row->target};
        if (column_for(search, WEB_REQUEST))
            web_split_request(row->target, &request);
        row->target = request.target;
        row->host = cell_of(search, row, column_for(search, WEB_HOST));
        Bytes code = cell_of(search, row, status);
        row->is_whole = (!request.method.data || bytes_match(request.method, "GET")) &&
                        (!status || scan_begins(code, "200"));
        row->is_empty = bytes_match(request.method, "HEAD") || scan_is(code, "304");
        for (const Row *other = row; !row->same && other-- > search->rows;)
            if (other->is_whole && bytes_equal(other->target, row->target) &&
                bytes_equal(other->host, row->host) &&
                bytes_equal(cell_of(search, other, query), cell_of(search, row, query)))
                row->same = other;
    }
}

static int64_t number_at(const Search *search, const Row *row, const Profile *column) {
    int64_t number;
    return web_parse_size(cell_of(search, row, column), &number) ? number : ABSENT;
}

/* Headers and dynamic pages vary a little. */
static bool are_close(int64_t a, int64_t b) {
    return (a > b ? a - b : b - a) <= a / 50;
}

static Behaviour watch_numbers(const Search *search, const Profile *column) {
    enum { FEW = 8 };
    Behaviour seen = {0};
    int64_t least = INT64_MAX, most = 0, values[FEW];
    size_t urls = 0, value_count = 0, steady = 0, changes = 0, unchanged = 0;
    const Row *last = NULL;
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        int64_t number = number_at(search, row, column);
        int64_t before = row->same ? number_at(search, row->same, column) : ABSENT;
        if (row->is_empty && before > 0)
            seen.on_empty += (number < before / 2) - are_close(before, number);
        if (!row->is_whole || number == ABSENT)
            continue;
        urls += !row->same;
        seen.repeats += before != ABSENT;
        steady += before != ABSENT && are_close(number, before);
        if (last && last != row->same) {
            changes++;
            unchanged += are_close(number, number_at(search, last, column));
        }
        last = row;
        least = number < least ? number : least;
        most = number > most ? number : most;
        size_t place = 0;
        while (place < value_count && values[place] != number)
            place++;
        if (place == value_count && place < FEW)
            values[value_count++] = number;
    }
    seen.steadiness = (double)steady / (double)max_u64(seen.repeats, 1) -
                      (double)unchanged / (double)max_u64(changes, 1);
    seen.is_constant = most == 0 ? urls > 0 : urls > 1 && least == most;
    seen.is_wide = most >= 100 && most / 3 >= least;
    seen.has_few_values = value_count < FEW && value_count * 3 <= urls;
    return seen;
}

typedef enum Likelihood { SIZE_UNLIKELY, SIZE_UNPROVEN, SIZE_LIKELY } Likelihood;

static Likelihood likelihood_of(const Profile *column) {
    const Behaviour *seen = &column->behaviour;
    if (seen->is_constant || (seen->repeats >= 2 && seen->steadiness < 0.15))
        return SIZE_UNLIKELY;
    return seen->repeats > 0 && seen->steadiness >= 0.35 ? SIZE_LIKELY : SIZE_UNPROVEN;
}

static bool adjoins_status(const Search *search, const Profile *column) {
    return neighbour(search, column_for(search, WEB_STATUS), 1) == column;
}

/* "request" status size, within a Common Log Format line or with no number after it. */
static bool is_in_usual_place(const Search *search, const Profile *column) {
    return adjoins_status(search, column) &&
           neighbour(search, column_for(search, WEB_REQUEST), 2) == column &&
           (search->common_date || (neighbour(search, column, 2) &&
                                    !has_look(neighbour(search, column, 1), LOOKS_NUMBER, 50) &&
                                    !column->behaviour.is_constant && !is_blank(column)));
}

static bool may_be_size(const Search *search, const Profile *column, bool is_named) {
    if (is_named)
        return has_look(column, LOOKS_NUMBER, 70) && !has_look(column, LOOKS_EPOCH, 90);
    if (is_in_usual_place(search, column))
        return is_blank(column) || has_look(column, LOOKS_COUNT, 90);
    bool has_name = search->sample->names && search->sample->names[column->index].size > 0;
    return has_look(column, LOOKS_COUNT, 90) && !has_look(column, LOOKS_EPOCH, 90) &&
           !mostly(search, column, column_for(search, WEB_STATUS), bytes_equal) &&
           likelihood_of(column) >= (has_name ? SIZE_LIKELY : SIZE_UNPROVEN);
}

/* The bytes of the body, and those with the headers too. */
static bool exceeds_by_headers(Bytes a, Bytes b) {
    enum { HEADERS_MIN = 60, HEADERS_MAX = 1500 };
    int64_t whole, body;
    return web_parse_size(a, &whole) && web_parse_size(b, &body) && whole - body >= HEADERS_MIN &&
           whole - body <= HEADERS_MAX;
}

/* Only a number that behaves plainly like a size displaces one that plainly does not. */
static bool displaces(const Profile *rival, const Profile *usual) {
    const Behaviour *theirs = &rival->behaviour, *ours = &usual->behaviour;
    return likelihood_of(rival) == SIZE_LIKELY && theirs->is_wide && !theirs->has_few_values &&
           (likelihood_of(usual) == SIZE_UNLIKELY || !ours->is_wide ||
            (ours->on_empty < 0 && theirs->on_empty > 0));
}

static Preference compare_sizes(const Search *search, const Profile *a, const Profile *b) {
    const Behaviour *first = &a->behaviour, *second = &b->behaviour;
    if (is_in_usual_place(search, a))
        return displaces(b, a) ? PREFER_SECOND : PREFER_FIRST;
    if (is_in_usual_place(search, b))
        return displaces(a, b) ? PREFER_FIRST : PREFER_SECOND;
    bool are_wide = first->is_wide && second->is_wide;
    return IN_ORDER(prefer_greater(second->is_constant, first->is_constant),
                    by_name(a, b, WEB_SIZE),
                    mostly(search, a, b, bytes_equal)
                        ? IN_ORDER(by_filling(a, b),
                                   prefer_greater(first->on_empty, second->on_empty), PREFER_FIRST)
                        : UNDECIDED,
                    prefer_greater(likelihood_of(a), likelihood_of(b)),
                    prefer_greater(are_wide && mostly(search, b, a, exceeds_by_headers),
                                   are_wide && mostly(search, a, b, exceeds_by_headers)),
                    prefer_greater(first->on_empty > 0 && second->on_empty<0, second->on_empty> 0 &&
                                   first->on_empty < 0),
                    likelihood_of(a) == SIZE_LIKELY
                        ? IN_ORDER(prefer_greater(second->has_few_values, first->has_few_values),
                                   prefer_greater(first->is_wide, second->is_wide))
                        : UNDECIDED);
}

static void find_size(Search *search) {
    if (column_for(search, WEB_SIZE))
        return;
    for (size_t i = 0; i < search->sample->column_count; i++)
        if (has_look(&search->profiles[i], LOOKS_NUMBER, 70))
            search->profiles[i].behaviour = watch_numbers(search, &search->profiles[i]);
    find_part(search, WEB_SIZE, may_be_size, compare_sizes);

    /* With neither a name nor the usual place, it must have shown what it is. */
    const Profile *size = column_for(search, WEB_SIZE);
    if (!size || size->ranks[WEB_SIZE] < NAME_SILENT || adjoins_status(search, size) ||
        search->layout->rivals[WEB_SIZE])
        return;
    const Behaviour *seen = &size->behaviour;
    if (seen->on_empty <= 0 &&
        (likelihood_of(size) != SIZE_LIKELY || !seen->is_wide || seen->has_few_values))
        search->layout->rivals[WEB_SIZE] = search->layout->columns[WEB_SIZE];
}

/* The evidence about the cache: its status, and headers. */

static bool may_be_cache_status(const Search *search, const Profile *column, bool is_named) {
    (void)search;
    if (is_named && column->ranks[WEB_CACHE_STATUS] <= NAME_QUALIFIED)
        return !has_look(column, LOOKS_NUMBER, 50);
    return has_look(column, LOOKS_CACHE_STATUS, is_named ? 20 : 60);
}

/* Varnish's handling tells a pass from a miss, where its hitmiss does not. */
static Preference compare_cache_statuses(const Search *search, const Profile *a, const Profile *b) {
    return IN_ORDER(by_name(a, b, WEB_CACHE_STATUS),
                    prefer_greater(determines(search, a, b), determines(search, b, a)),
                    by_filling(a, b), PREFER_FIRST);
}

static bool is_named_flag(const Search *search, const Profile *column, bool is_named) {
    (void)search;
    return is_named && has_look(column, LOOKS_FLAG, 90);
}

static bool is_named_at_all(const Search *search, const Profile *column, bool is_named) {
    (void)search, (void)column;
    return is_named;
}

/* Some exports have a row for each message that a request logged. A client may also send one id
 * with many requests, but those are for different URLs. */
static bool is_repeated_id(const Search *search, const Profile *column, bool is_named) {
    enum { ROWS_BACK = 32 };
    size_t repeats = 0;
    for (size_t i = 1; is_named && column->varies && i < search->row_count; i++) {
        const Row *row = &search->rows[i];
        Bytes id = cell_of(search, row, column);
        for (const Row *other = row - min_u64(i, ROWS_BACK); other < row; other++) {
            if (scan_is_lacking(id) || !bytes_equal(id, cell_of(search, other, column)))
                continue;
            if (!bytes_equal(row->target, other->target))
                return false;
            repeats++;
        }
    }
    return repeats > 0;
}

/* A request may have a Cache-Control too, but only ever no-cache or max-age=0. */
static bool has_answers_directives(const Search *search, const Profile *column) {
    for (const Row *row = search->rows; row < search->rows + search->row_count; row++) {
        Bytes value = cell_of(search, row, column);
        if (!scan_is_lacking(value) && !scan_is(value, "no-cache") && !scan_is(value, "max-age=0"))
            return true;
    }
    return false;
}

static bool may_be_header(const Search *search, const Profile *column, Header header) {
    static const Look looks[HEADER_COUNT] = {[HEADER_USER_AGENT] = LOOKS_AGENT,
                                             [HEADER_ACCEPT_ENCODING] = LOOKS_ENCODINGS,
                                             [HEADER_RANGE] = LOOKS_RANGE,
                                             [HEADER_CACHE_CONTROL] = LOOKS_CACHE_CONTROL,
                                             [HEADER_EXPIRES] = LOOKS_TIME,
                                             [HEADER_SET_COOKIE] = LOOKS_SET_COOKIE,
                                             [HEADER_VARY] = LOOKS_VARY,
                                             [HEADER_CONTENT_LENGTH] = LOOKS_COUNT,
                                             [HEADER_CONTENT_RANGE] = LOOKS_CONTENT_RANGE};
    uint8_t rank = column->ranks[WEB_HEADER + header];
    if (column->is_taken || rank == NAME_AGAINST)
        return false;
    if (rank <= NAME_QUALIFIED || (rank < NAME_SILENT && is_blank(column)))
        return true;
    if (!looks[header] || !has_look(column, looks[header], header == HEADER_USER_AGENT ? 30 : 80))
        return false;
    switch (header) {
    case HEADER_CACHE_CONTROL: return has_answers_directives(search, column);
    case HEADER_EXPIRES: /* in HTTP's own spelling, and not the Date or Last-Modified beside it */
        return rank == NAME_SILENT && count_holding(search, column, 'G') > 0 &&
               follow_times(search, column, false).first >
                   follow_times(search, column_for(search, WEB_TIME), false).first + 1;
    case HEADER_CONTENT_LENGTH:
        return rank < NAME_SILENT ||
               (column_for(search, WEB_HEADER + HEADER_CACHE_CONTROL) &&
                likelihood_of(column) == SIZE_LIKELY && column->behaviour.is_wide &&
                neighbour(search, column, 0) && column->behaviour.on_empty <= 0);
    default: return true;
    }
}

static void find_headers(Search *search) {
    Profile *end = search->profiles + search->sample->column_count;
    for (Header header = 0; header < HEADER_COUNT; header++) {
        WebPart part = WEB_HEADER + header;
        Profile *best = NULL;
        for (Profile *each = search->profiles; each < end; each++)
            if (may_be_header(search, each, header) &&
                (!best || each->ranks[part] < best->ranks[part]))
                best = each;
        assign(search, part, best);
    }

    /* Between Cache-Control and Vary, name=value is the answer's cookie and not the request's. */
    Profile *between = neighbour(search, column_for(search, WEB_HEADER + HEADER_CACHE_CONTROL), 1);
    Profile *vary = neighbour(search, between, 1);
    if (is_blank(vary) &&
        neighbour(search, vary, 1) == column_for(search, WEB_HEADER + HEADER_ACCEPT_ENCODING) &&
        neighbour(search, vary, 1))
        assign(search, WEB_HEADER + HEADER_VARY, vary);
    if (vary && vary == column_for(search, WEB_HEADER + HEADER_VARY) &&
        count_holding(search, between, '=') == between->counts[LOOKS_ANYTHING])
        assign(search, WEB_HEADER + HEADER_SET_COOKIE, between);
}

/* GET, PUT and DELETE alone may be a cache's own operations, and 200 alone may be a size. */
static bool shows_http(const Search *search) {
    const Profile *method = column_for(search, WEB_METHOD),
                  *status = column_for(search, WEB_STATUS);
    if (column_for(search, WEB_REQUEST))
        return true;
    if (status && status->counts[LOOKS_FLAG] * 2 < status->counts[LOOKS_STATUS])
        return method || status->ranks[WEB_STATUS] < NAME_SILENT;
    return column_for(search, WEB_TARGET) &&
           ((method && method->ranks[WEB_METHOD] < NAME_SILENT) ||
            has_look(column_for(search, WEB_CACHE_STATUS), LOOKS_CACHE_STATUS, 50));
}

static void find_parts(Search *search) {
    if (has_cache_commands(search))
        return;
    find_target(search);
    const Profile *request = column_for(search, WEB_REQUEST);
    const Profile *target = request ? request : column_for(search, WEB_TARGET);
    if (!target && search->layout->key_column)
        target = &search->profiles[search->layout->key_column - 1];
    if (!target)
        return;
    keep_requests(search, target);
    find_common_log_format(search);
    find_time(search);
    find_part(search, WEB_STATUS, may_be_status, compare_statuses);
    find_client(search);
    if (!has_look(column_for(search, WEB_TARGET), LOOKS_URL, 90))
        find_part(search, WEB_HOST, may_be_host, compare_hosts);
    link_rows(search);
    find_size(search);
    find_part(search, WEB_CACHE_STATUS, may_be_cache_status, compare_cache_statuses);
    if (!column_for(search, WEB_CACHE_STATUS))
        find_part(search, WEB_HIT_FLAG, is_named_flag, NULL);
    find_part(search, WEB_EDGE, is_named_at_all, NULL);
    find_part(search, WEB_NODE, is_named_at_all, NULL);
    if (search->row_count > 0)
        find_part(search, WEB_REQUEST_ID, is_repeated_id, NULL);
    find_headers(search);
    search->layout->shows_http = shows_http(search);
}

bool web_layout_infer(Job *job, const WebSample *sample, WebLayout *layout) {
    Search search = {sample, layout, memory_allocate(job, sample->column_count, sizeof(Profile)),
                     memory_allocate(job, sample->row_count, sizeof(Row)), sample->row_count};
    if (!job_ok(job))
        return false;
    for (size_t i = 0; i < sample->row_count; i++)
        search.rows[i].index = i;
    for (size_t i = 0; i < sample->column_count; i++) {
        Profile *column = &search.profiles[i];
        column->index = i;
        web_rank_name(sample->names ? sample->names[i] : (Bytes){0}, column->ranks);
        profile_values(&search, column);
    }
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++)
        if (layout->columns[part])
            column_for(&search, part)->is_taken = true;
    find_parts(&search);
    memory_free(job, search.profiles);
    memory_free(job, search.rows);
    return job_advance(job, 0);
}
