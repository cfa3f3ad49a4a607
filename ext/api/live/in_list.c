/* SQLite gives a list the affinity of the column, TEXT, before the table sees it. So 42.0, which
 * is the key '42', arrives as '42.0', which is another key. The column cannot do without its
 * affinity: `key NOT IN (1, 2)`, which SQLite evaluates itself, would then hold for the key '1'.
 *
 * What is left to tell the two apart is the statement, with its parameters filled in. A listed
 * text stands for each real number there that prints as that text. It stands for itself if there
 * is no such number, or if the statement has it in quotes too. */
#include "api/live/in_list.h"

#include "api/glue/query.h"
#include "text/number.h"

/* What the running statements say of the listed keys. */
typedef struct Literals {
    Job *job;
    const KeySet *listed;
    KeySet printed; /* those that are the text of a real number */
    KeySet quoted;  /* those that are string literals */
    KeySet meant;   /* the keys of those real numbers */
} Literals;

static bool is_real(Bytes text, Number *number) {
    bool has_mark = memchr(text.data, '.', text.size) || memchr(text.data, 'e', text.size) ||
                    memchr(text.data, 'E', text.size);
    return has_mark && number_parse(text, number);
}

/* Older versions of SQLite print 15 digits, and newer ones 17. */
static void note_real(Literals *literals, double real) {
    for (int digits = 15; digits <= 17; digits += 2) {
        NumberText printed;
        sqlite3_snprintf(sizeof printed.text, printed.text, "%!.*g", digits, real);
        if (key_set_contains(literals->listed, bytes_of_text(printed.text))) {
            key_set_add(literals->job, &literals->printed, bytes_of_text(printed.text));
            key_set_add(literals->job, &literals->meant, bytes_of_text(number_format(real).text));
        }
    }
}

static void note_literals(Literals *literals, const char *sql) {
    bool is_negated = false;
    for (Bytes token; (token = sql_next_token(&sql)).size > 0 && job_ok(literals->job);) {
        Number number;
        if (token.data[0] == '\'' && token.size >= 2) {
            Bytes text = {token.data + 1, token.size - 2};
            if (key_set_contains(literals->listed, text))
                key_set_add(literals->job, &literals->quoted, text);
        } else if (is_real(token, &number)) {
            note_real(literals, is_negated ? -number.real : number.real);
        }
        is_negated = token.data[0] == '-';
    }
}

static bool restore_reals(Call *call, KeySet *keys) {
    Literals literals = {.job = &call->job, .listed = keys};
    sqlite3_stmt *statement = NULL;
    while ((statement = sqlite3_next_stmt(call->connection->db, statement))) {
        if (!sqlite3_stmt_busy(statement) || !sqlite3_sql(statement))
            continue;
        char *sql = sqlite3_expanded_sql(statement);
        if (!sql)
            return job_out_of_memory(&call->job);
        note_literals(&literals, sql);
        sqlite3_free(sql);
    }
    key_set_sort(&literals.printed);
    key_set_sort(&literals.quoted);
    for (const Bytes *key = keys->keys; key < keys->keys + keys->count; key++)
        if (!key_set_contains(&literals.printed, *key) || key_set_contains(&literals.quoted, *key))
            key_set_add(&call->job, &literals.meant, *key);
    *keys = literals.meant;
    key_set_sort(keys);
    return job_ok(&call->job);
}

bool in_list_read(Call *call, sqlite3_value *list, KeySet *keys) {
    bool may_hide_reals = false;
    sqlite3_value *value;
    int code = sqlite3_vtab_in_first(list, &value);
    for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(list, &value)) {
        bool is_text = sqlite3_value_type(value) == SQLITE_TEXT;
        if (!key_set_add_value(&call->job, keys, value))
            return false;
        Number number;
        may_hide_reals |= is_text && is_real(keys->keys[keys->count - 1], &number);
    }
    if (code == SQLITE_NOMEM)
        return job_out_of_memory(&call->job);
    if (code != SQLITE_DONE)
        return job_fail(&call->job, "the list after IN cannot be read: %s", sqlite3_errstr(code));
    key_set_sort(keys);
    return !may_hide_reals || restore_reals(call, keys);
}
