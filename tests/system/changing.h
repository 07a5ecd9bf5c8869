/* What the tests of diffs, saved copies and undo share. Their files are in PBT_SCRATCH. */
#pragma once

#include "client.h"

#define CONF PBT_SCRATCH "/app.conf"
#define KEY PBT_SCRATCH "/key"
#define SECRET_TEXT "open sesame"

#define REPLACE(path, text)                                                                        \
    "{'op':'write-file','path':'" path "','text':'" text "','if_exists':'replace'}"
#define KEEP(members, node) "{'op':'keep'," members ",'do':" node "}"
#define ATOMIC(node) KEEP("'atomic':true", node)
#define UNDO(job) "{'op':'undo','job':'" job "'}"

/* CONF with the lines 1 to 20, and KEY of mode 0600. */
void make_files(void);
/* Those two, and a directory "tree" with links, attributes, a FIFO and other owners. */
void make_tree(void);

/* Every name, type, mode, owner, attribute, link, content and time of writing beneath a directory.
 */
char *fingerprint(const char *directory);
#define assert_fingerprint(expected) assert_fingerprint_at(G_STRLOC, expected)
void assert_fingerprint_at(const char *place, const char *expected);

/* The result of "planctl run" by alice in PBT_SCRATCH. */
#define run_there(...) run_there_argv(PLANCTL("run", "--json", "--cwd", PBT_SCRATCH, __VA_ARGS__))
JsonObject *run_there_argv(const char *const *argv);
/* Waits for the job's end. */
void assert_success(const char *job);
/* The job of a script that succeeds there. */
char *change(const char *script);
/* The job of alice's undo, which succeeds. */
char *undo(const char *job);
/* It fails with these words, and changes nothing. */
void assert_no_undo(const char *job, const char *words);

/* Runs a shell command as the copy helper's `verb` reaches a system call, as interrupt-at does. It
 * holds for the helper's `turn`th such run from now. */
void interrupt_helper(const char *verb, int turn, const char *when, const char *command);
/* Puts the helper back, and tells whether that moment came. */
gboolean release_helper(void);
