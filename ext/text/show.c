#include "text/show.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

/* The advice's rates have six decimals, so a percentage has four. */
enum { PERCENT_DECIMALS_MAX = 4 };

Shown shown_of(const char *format, ...) {
    Shown shown;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shown.text, sizeof shown.text, format, arguments);
    va_end(arguments);
    return shown;
}

Shown show_count(uint64_t count) {
    Shown groups = {""};
    for (; count >= 1000; count /= 1000)
        groups = shown_of(",%03" PRIu64 "%s", count % 1000, groups.text);
    return shown_of("%" PRIu64 "%s", count, groups.text);
}

Shown show_counted(uint64_t count, const char *one, const char *many) {
    return shown_of("%s %s", show_count(count).text, count == 1 ? one : many);
}

static Shown with_decimals(double value, int decimals) {
    uint64_t scale = (uint64_t)pow(10, decimals);
    uint64_t scaled = (uint64_t)llround(value * (double)scale);
    return shown_of("%s.%0*" PRIu64, show_count(scaled / scale).text, decimals, scaled % scale);
}

/* Without the error of the multiplication, so that 0.29 is 29. */
static double percent_of(double rate) {
    return round_half_even(100 * rate, 10);
}

static bool is_faithful(double rate, int decimals, double target) {
    double shown = round(percent_of(rate) * pow(10, decimals)) / pow(10, decimals);
    return shown > 0 && shown < 100 && (shown >= percent_of(target)) == (rate >= target);
}

Shown show_percent_beside(double rate, double target) {
    if (rate == 0 || rate == 1)
        return show_target(rate);
    int decimals = 1;
    while (decimals < PERCENT_DECIMALS_MAX && !is_faithful(rate, decimals, target))
        decimals++;
    return shown_of("%s%%", with_decimals(percent_of(rate), decimals).text);
}

Shown show_percent(double rate) {
    return show_percent_beside(rate, 1);
}

Shown show_target(double rate) {
    return shown_of("%s%%", number_format(percent_of(rate)).text);
}

Shown show_interval(double error) {
    return shown_of(" ± %s", show_percent(error).text);
}

Shown show_points(double gain) {
    Shown percent = show_percent(gain);
    return shown_of("%.*s points", (int)strlen(percent.text) - 1, percent.text);
}

Shown show_bytes(uint64_t bytes) {
    return shown_of("%s", size_format(bytes, 1000).text);
}

Shown show_capacity(uint64_t capacity, bool in_bytes) {
    if (!in_bytes)
        return show_counted(capacity, "entry", "entries");
    if (capacity % 1024 != 0 || round_to_digits((double)capacity, 3) == (double)capacity)
        return show_bytes(capacity);
    return shown_of("%s", size_format(capacity, 1024).text);
}

bool time_is_date(double seconds) {
    return seconds >= 3e8 && seconds < 1e10; /* from 1979 to 2286 */
}

Shown show_seconds(double seconds) {
    return shown_of("%s s", number_format(round_half_even(seconds, 3)).text);
}

Shown show_time(double seconds) {
    if (!time_is_date(seconds))
        return show_seconds(seconds);
    Shown shown;
    struct tm date;
    strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M:%S",
             gmtime_r(&(time_t){(time_t)seconds}, &date));
    return shown;
}

Shown show_money(double amount) {
    if (amount >= 1 && amount < 1e15)
        return with_decimals(amount, 2);
    return shown_of("%s", number_format(round_to_digits(amount, 3)).text);
}
