#include "servers/nginx/conf.h"

#include "base/memory.h"
#include "os/file.h"

#include <fnmatch.h>

#define BLANKS " \t\r\n"

/* nginx -T prints each file after such a line, which ends with the path and a colon. */
#define DUMP_HEADING "# configuration file "

enum { DEPTH_MAX = 50 }; /* of blocks and includes together */

typedef struct Parser {
    ConfigReader *reader;
    Job *job;
    const char *main_path; /* includes are relative to its folder */
    ConfigFile *dumped;    /* the files in the output of nginx -T, which are then the only ones */
    size_t dumped_count;
    unsigned depth;
} Parser;

typedef struct Cursor {
    const char *at;
    ConfigLine line;
} Cursor;

/* A block being filled. */
typedef struct OpenBlock {
    Directive *directive, **end;
} OpenBlock;

static char *copy_text(Job *job, const char *text, size_t length) {
    char *copy = memory_allocate(job, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void advance(Cursor *cursor, const char *to) {
    for (; cursor->at < to; cursor->at++)
        cursor->line.number += *cursor->at == '\n';
}

static void skip_blanks(Cursor *cursor) {
    while (advance(cursor, cursor->at + strspn(cursor->at, BLANKS)), *cursor->at == '#')
        cursor->at += strcspn(cursor->at, "\n");
}

/* The first of `stops` that is not escaped, or else the end of the text. ${name} is passed over. */
static const char *find_stop(const char *at, const char *stops) {
    for (; *at && !strchr(stops, *at); at++)
        at += (at[0] == '\\' && at[1]) || (at[0] == '$' && at[1] == '{');
    return at;
}

static void unescape(char *text) {
    static const char escapes[] = "\"'\\trn", meanings[] = "\"'\\\t\r\n";
    char *to = text;
    for (const char *at = text; *at; at++) {
        const char *escape = at[0] == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        *to++ = *(escape ? &meanings[escape - escapes] : at);
        at += escape != NULL;
    }
    *to = '\0';
}

static bool take_word(Job *job, Cursor *cursor, ConfWord *word) {
    const char *start = cursor->at;
    const bool is_quoted = *start == '"' || *start == '\'';
    const char *end =
        is_quoted ? find_stop(start + 1, (char[]){*start, '\0'}) : find_stop(start, BLANKS ";{");
    if (is_quoted && !*end)
        return config_refuse(job, cursor->line, "a quote is never closed");
    char *text = copy_text(job, start + is_quoted, (size_t)(end - start) - is_quoted);
    *word = (ConfWord){text, copy_text(job, start, (size_t)(end - start) + is_quoted)};
    if (!text || !word->written)
        return false;
    unescape(text);
    advance(cursor, end + is_quoted);
    return true;
}

/* Leaves the cursor at the ; or { that ends it. */
static Directive *take_directive(Job *job, Cursor *cursor) {
    Directive *directive = memory_allocate(job, 1, sizeof *directive);
    if (!directive)
        return NULL;
    directive->line = cursor->line;
    for (size_t room = 0; !strchr(";{}", *cursor->at); skip_blanks(cursor)) {
        directive->words =
            memory_reserve(job, directive->words, &room, directive->count + 1, sizeof(ConfWord));
        if (!directive->words || !take_word(job, cursor, &directive->words[directive->count++]))
            return NULL;
    }
    if (directive->count == 0 || !*cursor->at || *cursor->at == '}') {
        config_refuse(job, directive->line,
                      directive->count ? "a ; is missing" : "a directive has no name");
        return NULL;
    }
    directive->name = directive->words[0].text;
    return directive;
}

/* Lua has its own syntax, of which only strings and comments can hide a brace. */
static bool skip_lua(Job *job, Cursor *cursor, ConfigLine start) {
    for (size_t depth = 1; depth > 0; advance(cursor, cursor->at + 1)) {
        const char first = *cursor->at;
        if (first == '"' || first == '\'')
            advance(cursor, find_stop(cursor->at + 1, (char[]){first, '\n', '\0'}));
        else if (first == '-' && cursor->at[1] == '-')
            cursor->at += strcspn(cursor->at, "\n");
        if (!*cursor->at)
            return config_refuse(job, start, "a { is never closed");
        depth = depth + (first == '{') - (first == '}');
    }
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): blocks and includes nest at most DEPTH_MAX deep */

static bool parse_block(Parser *parser, Cursor *cursor, OpenBlock *block, bool is_file);

static bool parse_file(Parser *parser, const ConfigFile *file, OpenBlock *block) {
    return parse_block(parser, &(Cursor){file->text, {file->path, 1}}, block, true);
}

/* Tables cannot concern the cache, so a copy of nginx.conf can be read without their files. */
static bool is_table(const Directive *include) {
    const char *around = conf_word(include->parent, 0);
    return ends_with(conf_word(include, 1), "mime.types") || strcmp(around, "map") == 0 ||
           strcmp(around, "geo") == 0;
}

static bool include(Parser *parser, const Directive *directive, OpenBlock *block) {
    Job *job = parser->job;
    const char *name = conf_word(directive, 1), *main_path = parser->main_path;
    const char *slash = main_path && name[0] != '/' ? strrchr(main_path, '/') : NULL;
    Buffer joined = {.job = job};
    buffer_printf(&joined, "%.*s%s", slash ? (int)(slash + 1 - main_path) : 0,
                  slash ? main_path : "", name);
    const char *pattern = buffer_text(&joined);
    if (parser->dumped) {
        for (const ConfigFile *file = parser->dumped; file < parser->dumped + parser->dumped_count;
             file++)
            if (fnmatch(pattern, file->path, FNM_PATHNAME) == 0 &&
                !(config_count(parser->reader, file, directive->line) &&
                  parse_file(parser, file, block)))
                return false;
        return job_advance(job, 0);
    }
    size_t count = 1;
    const char *const *paths = &pattern;
    if (!job_may_use_files(job) ||
        (strpbrk(name, "*?[") && !(paths = path_matches(job, pattern, &count))))
        return false;
    ConfigFile file;
    for (size_t i = 0; i < count; i++)
        if (!config_load(parser->reader, paths[i], directive->line, &file) ||
            !parse_file(parser, &file, block))
            return false;
    return true;
}

/* Takes in a directive whose words have been read, and any block of its own. */
static bool add_directive(Parser *parser, Cursor *cursor, OpenBlock *block, Directive *directive) {
    const bool opens_block = *cursor->at++ == '{';
    directive->parent = block->directive;
    if (!opens_block && strcmp(directive->name, "include") == 0)
        return is_table(directive) || include(parser, directive, block);
    *block->end = directive;
    block->end = &directive->next;
    if (opens_block && ends_with(directive->name, "_by_lua_block"))
        return skip_lua(parser->job, cursor, directive->line);
    return !opens_block ||
           parse_block(parser, cursor, &(OpenBlock){directive, &directive->children}, false);
}

static bool parse_block(Parser *parser, Cursor *cursor, OpenBlock *block, bool is_file) {
    Job *job = parser->job;
    if (++parser->depth > DEPTH_MAX)
        return config_refuse(job, cursor->line, "blocks or includes are nested too deeply");
    while (skip_blanks(cursor), *cursor->at && *cursor->at != '}') {
        Directive *directive = take_directive(job, cursor);
        if (!directive || !add_directive(parser, cursor, block, directive))
            return false;
    }
    parser->depth--;
    if (is_file)
        return !*cursor->at || config_refuse(job, cursor->line, "a } closes no block");
    return *cursor->at++ == '}' ||
           config_refuse(job, block->directive->line, "a { is never closed");
}

/* NOLINTEND(misc-no-recursion) */

/* The start of the next line that is a heading, from `at` on, which is the start of a line. */
static const char *find_heading(const char *at) {
    for (; *at; at += *at == '\n') {
        const size_t length = strcspn(at, "\r\n");
        if (strncmp(at, DUMP_HEADING, strlen(DUMP_HEADING)) == 0 && at[length - 1] == ':')
            break;
        at += strcspn(at, "\n");
    }
    return at;
}

static bool split_dump(Parser *parser, const char *text) {
    size_t room = 0;
    for (const char *at = find_heading(text); *at;) {
        const char *path = at + strlen(DUMP_HEADING), *body = at + strcspn(at, "\n");
        body += *body == '\n';
        at = find_heading(body);
        parser->dumped = memory_reserve(parser->job, parser->dumped, &room,
                                        parser->dumped_count + 1, sizeof(ConfigFile));
        if (!parser->dumped)
            return false;
        const ConfigFile file = {copy_text(parser->job, path, strcspn(path, "\r\n") - 1),
                                 copy_text(parser->job, body, (size_t)(at - body))};
        if (!file.path || !file.text)
            return false;
        parser->dumped[parser->dumped_count++] = file;
    }
    return true;
}

const Directive *conf_parse(ConfigReader *reader, const ConfigFile *file) {
    Parser parser = {reader, reader->job};
    Directive *root = memory_allocate(reader->job, 1, sizeof *root);
    if (!root || !split_dump(&parser, file->text))
        return NULL;
    root->name = "";
    if (parser.dumped) {
        file = parser.dumped;
        reader->bytes = 0; /* its files are counted as they are included */
    }
    parser.main_path = file->path;
    return parse_file(&parser, file, &(OpenBlock){root, &root->children}) ? root : NULL;
}

const Directive *conf_find(const Directive *from, const char *name) {
    while (from && strcmp(from->name, name) != 0)
        from = from->next;
    return from;
}

const Directive *conf_inherited(const Directive *block, const char *name) {
    const Directive *found = NULL;
    for (; block && !found; block = block->parent)
        found = conf_find(block->children, name);
    return found;
}

const Directive *conf_walk(const Directive *top, const Directive *directive) {
    if (directive->children)
        return directive->children;
    while (directive != top && !directive->next)
        directive = directive->parent;
    return directive == top ? NULL : directive->next;
}

bool conf_has_word(const Directive *directive, const char *word) {
    for (size_t i = 1; directive && i < directive->count; i++)
        if (bytes_match(bytes_of_text(directive->words[i].text), word))
            return true;
    return false;
}

bool conf_write(Job *job, json_t *lines, const Directive *directive, const char *const *changes,
                const char *more) {
    Buffer line = {.job = job};
    for (size_t i = 0; i < directive->count; i++)
        buffer_printf(&line, "%s%s", i ? " " : "",
                      changes && changes[i] ? changes[i] : directive->words[i].written);
    return server_add_line(job, lines, "%s%s;", buffer_text(&line), more);
}
