#include "text/choice.h"

#include "base/buffer.h"

bool choice_find(Bytes text, const char *const *names, size_t count, int *choice) {
    for (size_t i = 0; i < count; i++) {
        if (bytes_match(text, names[i])) {
            *choice = (int)i;
            return true;
        }
    }
    return false;
}

const char *choice_list(Job *job, const char *const *names, size_t count) {
    Buffer list = {.job = job};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s", i > 0 ? ", " : "", names[i]);
    return buffer_text(&list);
}
