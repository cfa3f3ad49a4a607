#include "text/show.h"

#include "text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

/* The advice's rates have six decimals, so a percentage has four. */
enum { PERCENT_DECIMALS_MAX = 4 };

__attribute__((format(printf, 1, 2))) static Figure figure_of(const char *format, ...) {
    Figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

Figure figure_count(uint64_t count) {
    Figure groups = {""};
    for (; count >= 1000; count /= 1000)
        groups = figure_of(",%03" PRIu64 "%s", count % 1000, groups.text);
    return figure_of("%" PRIu64 "%s", count, groups.text);
}

Figure figure_counted(uint64_t count, const char *one, const char *many) {
    return figure_of("%s %s", figure_count(count).text, count == 1 ? one : many);
}

static Figure with_decimals(double value, int decimals) {
    uint64_t scale = (uint64_t)pow(10, decimals);
    uint64_t scaled = (uint64_t)llround(value * (double)scale);
    return figure_of("%s.%0*" PRIu64, figure_count(scaled / scale).text, decimals, scaled % scale);
}

/* Without the error of the multiplication, so that 0.29 is 29. */
static double percent_of(double rate) {
    return round_half_even(100 * rate, 10);
}

static bool is_faithful(double rate, int decimals, double target) {
    double shown = round(percent_of(rate) * pow(10, decimals)) / pow(10, decimals);
    return shown > 0 && shown < 100 && (shown >= percent_of(target)) == (rate >= target);
}

Figure figure_percent_beside(double rate, double target) {
    if (rate == 0 || rate == 1)
        return figure_target(rate);
    int decimals = 1;
    while (decimals < PERCENT_DECIMALS_MAX && !is_faithful(rate, decimals, target))
        decimals++;
    return figure_of("%s%%", with_decimals(percent_of(rate), decimals).text);
}

Figure figure_percent(double rate) {
    return figure_percent_beside(rate, 1);
}

Figure figure_target(double rate) {
    return figure_of("%s%%", number_format(percent_of(rate)).text);
}

Figure figure_interval(double error) {
    return figure_of(" ± %s", figure_percent(error).text);
}

Figure figure_points(double gain) {
    Figure percent = figure_percent(gain);
    return figure_of("%.*s points", (int)strlen(percent.text) - 1, percent.text);
}

static double to_three_digits(double value) {
    return value > 0 ? round_half_even(value, 2 - (int64_t)floor(log10(value))) : 0;
}

static Figure in_units(uint64_t bytes, double base, const char *const units[7]) {
    double amount = (double)bytes;
    size_t unit = 0;
    for (; to_three_digits(amount) >= 1000; unit++)
        amount /= base;
    return figure_of("%s %s", number_format(to_three_digits(amount)).text, units[unit]);
}

Figure figure_bytes(uint64_t bytes) {
    return in_units(bytes, 1000, (const char *[]){"B", "kB", "MB", "GB", "TB", "PB", "EB"});
}

Figure figure_binary_bytes(uint64_t bytes) {
    return in_units(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

Figure figure_capacity(uint64_t capacity, bool in_bytes) {
    if (!in_bytes)
        return figure_counted(capacity, "entry", "entries");
    if (capacity % 1024 != 0 || to_three_digits((double)capacity) == (double)capacity)
        return figure_bytes(capacity);
    return figure_binary_bytes(capacity);
}

Figure figure_duration(double seconds) {
    static const struct {
        double seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (seconds > 0 && fmod(seconds, units[i].seconds) == 0)
            return figure_of("%s%c", number_format(seconds / units[i].seconds).text,
                             units[i].letter);
    return figure_of("%ss", number_format(seconds).text);
}

bool time_is_date(double seconds) {
    return seconds >= 3e8 && seconds < 1e10; /* from 1979 to 2286 */
}

Figure figure_seconds(double seconds) {
    return figure_of("%s s", number_format(round_half_even(seconds, 3)).text);
}

Figure figure_time(double seconds) {
    if (!time_is_date(seconds))
        return figure_seconds(seconds);
    Figure figure;
    struct tm date;
    strftime(figure.text, sizeof figure.text, "%Y-%m-%d %H:%M:%S",
             gmtime_r(&(time_t){(time_t)seconds}, &date));
    return figure;
}

Figure figure_money(double amount) {
    if (amount >= 1 && amount < 1e15)
        return with_decimals(amount, 2);
    return figure_of("%s", number_format(to_three_digits(amount)).text);
}
