#include "source/columns.h"

#include <stdio.h>

size_t header_find(Header header, const char *name, size_t start) {
    for (size_t i = start; header.names && i < header.width; i++)
        if (bytes_match(header.names[i], name))
            return i;
    return header.width;
}

/* The column's index, or the width if there is no such column or more than one. */
static size_t locate(Header header, PickFault *sought) {
    Column column = sought->column;
    if (!column.name)
        return min_u64(column.position - 1, header.width);
    size_t index = header_find(header, column.name, 0);
    sought->is_ambiguous = header_find(header, column.name, index + 1) < header.width;
    return sought->is_ambiguous ? header.width : index;
}

static bool find_role(Picks *picks, Header header, Role role, PickFault *fault) {
    const Description *description = picks->description;
    const Choice *choice = &description->choices[role];
    Need need = description_need(description, picks->is_plain, picks->needs, role);
    bool is_chosen = choice->count > 0;
    bool must_exist =
        is_chosen || need == NEED_REQUIRED || (role == ROLE_OP && description->op_count > 0);
    if (need == NEED_IGNORED && !is_chosen)
        return true;
    for (size_t i = 0; i < max_u64(choice->count, 1); i++) {
        *fault = (PickFault){role, is_chosen ? choice->columns[i] : (Column){role_name(role)}};
        size_t index = locate(header, fault);
        if (index == header.width)
            return !must_exist && !fault->is_ambiguous;
        if (need != NEED_IGNORED)
            picks->items[picks->count++] = (Pick){index, role, need};
    }
    return true;
}

static bool ignores(const Picks *picks, Header header, Role role) {
    size_t index = header_find(header, role_name(role), 0);
    for (size_t i = 0; i < picks->count; i++)
        if (picks->items[i].index == index)
            return false;
    return picks->is_plain && index < header.width;
}

bool picks_find(Picks *picks, Header header, PickFault *fault) {
    picks->count = 0;
    picks->key_count = max_u64(picks->description->choices[ROLE_KEY].count, 1);
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!find_role(picks, header, role, fault))
            return false;
    picks->ignores_op = ignores(picks, header, ROLE_OP);
    picks->ignores_ttl = ignores(picks, header, ROLE_TTL);
    return true;
}

bool key_check_joined(const Buffer *key) {
    return key->size <= KEY_SIZE_MAX
               ? job_ok(key->job)
               : job_fail(key->job, "a key joined from several columns is longer than the limit "
                                    "of 1 MiB; join fewer, or use digests");
}

Refusal picks_remedy(const Picks *picks, const Pick *pick) {
    Refusal remedy;
    const char *advice = cell_remedy(pick->role);
    if (picks->is_plain || pick->need == NEED_REQUIRED || pick->role == ROLE_OP)
        snprintf(remedy.text, sizeof remedy.text, "%s", advice);
    else
        snprintf(remedy.text, sizeof remedy.text, "%s, or leave the column out with \"%s\": null",
                 advice, role_name(pick->role));
    return remedy;
}
