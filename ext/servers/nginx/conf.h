/* nginx.conf as a tree of directives, with its includes in their places. */
#ifndef LRUBLOOM_SERVERS_NGINX_CONF_H
#define LRUBLOOM_SERVERS_NGINX_CONF_H

#include "servers/current.h"

typedef struct ConfWord {
    const char *text;    /* without its quotes and escapes */
    const char *written; /* as it stands in the file */
} ConfWord;

typedef struct Directive {
    const char *name; /* the text of its first word */
    ConfWord *words;
    size_t count;
    ConfigLine line;
    struct Directive *parent, *children, *next;
} Directive;

/* Reads a file, or the output of nginx -T. Returns the block that holds it all. */
const Directive *conf_parse(ConfigReader *reader, const ConfigFile *file);

/* The first directive of this name, from `from` on among its siblings, or NULL. */
const Directive *conf_find(const Directive *from, const char *name);

/* The first of this name in a block, or else in the nearest block around it that has one. */
const Directive *conf_inherited(const Directive *block, const char *name);

/* The directive after this one in the order of the file, within the block `top`, or NULL. */
const Directive *conf_walk(const Directive *top, const Directive *directive);

/* A word's text, or "" past the last. */
static inline const char *conf_word(const Directive *directive, size_t index) {
    return directive && index < directive->count ? directive->words[index].text : "";
}

/* Whether one of its arguments is this word, in any letter case. */
bool conf_has_word(const Directive *directive, const char *word);

/* Adds the directive to an array as it is written, on one line. Unless `changes` is NULL, it has
 * for each word one to write instead, or NULL. `more` goes after the last word. */
bool conf_write(Job *job, json_t *lines, const Directive *directive, const char *const *changes,
                const char *more);

#endif
