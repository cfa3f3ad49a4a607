#include "chart/label.h"

#include <limits.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

enum { REPLACEMENT_CHARACTER = 0xfffd, ELLIPSIS = 0x2026 };

/* These would reorder whatever follows the label. */
static bool changes_direction(wchar_t c) {
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static wchar_t take_character(Bytes *text) {
    wchar_t c = 0;
    size_t size = mbrtowc(&c, (const char *)text->data, text->size, &(mbstate_t){0});
    bool is_character = size >= 1 && size <= text->size;
    *text = bytes_after(*text, is_character ? size : 1);
    if (is_character && iswspace((wint_t)c))
        return ' ';
    return is_character && iswprint((wint_t)c) && !changes_direction(c) ? c : REPLACEMENT_CHARACTER;
}

static double width_of(wchar_t c, Font font) {
    int columns = wcwidth(c);
    if (font == FONT_FIXED || columns != 1)
        return columns;
    if (wcschr(L"MWmw@%\u2026\ufffd", c))
        return 1.8;
    if (wcschr(L" .,:;'()fijlrt", c))
        return 0.6;
    return iswupper((wint_t)c) ? 1.3 : 1;
}

static Label fit(Bytes text, Font font, double room) {
    Label label = {0};
    size_t size = 0;
    double ellipsis_width = width_of(ELLIPSIS, font);
    /* The last place at which an ellipsis would still fit. */
    size_t cut_size = 0;
    double cut_width = 0;
    while (text.size > 0) {
        wchar_t c = take_character(&text);
        label.width += width_of(c, font);
        if (label.width > room || size + 2 * MB_LEN_MAX >= sizeof label.text) {
            size = cut_size + wcrtomb(label.text + cut_size, ELLIPSIS, &(mbstate_t){0});
            label.width = cut_width + ellipsis_width;
            break;
        }
        size += wcrtomb(label.text + size, c, &(mbstate_t){0});
        if (label.width + ellipsis_width <= room) {
            cut_size = size;
            cut_width = label.width;
        }
    }
    label.text[size] = '\0';
    return label;
}

/* The C library knows Unicode only under a UTF-8 locale, which is set for this thread alone. */
Label label_make(Job *job, Bytes text, Font font, double room) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8) {
        job_record_error(job, "cannot load the locale C.UTF-8; install it to draw charts");
        return (Label){0};
    }
    locale_t hosts = uselocale(utf8);
    Label label = fit(text, font, room);
    uselocale(hosts);
    freelocale(utf8);
    return label;
}

Label label_of_series(Job *job, const Series *series, Font font, double room) {
    Bytes name = series->name.size > 0 ? series->name : bytes_of_text("(no name)");
    return label_make(job, name, font, room);
}
