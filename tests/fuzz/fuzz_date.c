/* Dates. Whatever moment is read is read again from what the C library writes for it. */
#include "fuzz/fuzz.h"

#include "text/date.h"
#include "text/date_spelling.h"

#include <time.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%SZ", "[%d/%b/%Y:%H:%M:%S +0000]"};
    const double year_10000 = 253402300800;
    double seconds;
    if (date_parse_clock((Bytes){data, size}, &seconds))
        CHECK(seconds >= 0 && seconds <= 24 * 3600 + 1);
    CHECK(date_measure((Bytes){data, size}, size % 2, &seconds) <= size);
    if (!date_parse_any((Bytes){data, size}, size % 2, &seconds) || seconds < 0 ||
        seconds >= year_10000)
        return 0;
    time_t whole = (time_t)seconds;
    struct tm parts;
    CHECK(gmtime_r(&whole, &parts));
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char text[40];
        CHECK(strftime(text, sizeof text, formats[i], &parts) > 0);
        CHECK(date_parse(bytes_of_text(text), &seconds) && seconds == (double)whole);
    }
    return 0;
}
