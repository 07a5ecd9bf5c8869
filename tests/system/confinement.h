/* What the tests of sandboxes, limits and file operations share. */
#pragma once

#include "harness.h"

#include "build-config.h"

#define WS "/home/alice/project"
#define PLACE "/srv/workspaces/alice" /* where the example rule lets alice work */
#define FILE_HELPER PB_PKGLIBEXECDIR "/file-helper"

#define SANDBOX_IN(workspace, node) "{'op':'sandbox','workspace':'" workspace "','do':" node "}"
#define SANDBOX(node) SANDBOX_IN(WS, node)
#define SANDBOX_WITH_NETWORK(node)                                                                 \
    "{'op':'sandbox','workspace':'" WS "','network':true,'do':" node "}"
#define LIMITS(members, node) "{'op':'limits'," members ",'do':" node "}"
#define WORKSPACE_IN(root, action, members)                                                        \
    "{'op':'workspace','root':'" root "','action':'" action "'" members "}"
#define WORKSPACE(action, members) WORKSPACE_IN(WS, action, members)
#define ITEMS(items) ",'items':[" items "]"
#define TO(path) ",'to':'" path "'"

/* Allows everything, makes alice's workspace, and runs the command line in it as alice. */
void pbt_workspace(const char *set_up);

/* The text as the inside of a string for pbt_json(), with its quotes as they are. */
char *pbt_escape(const char *text);

/* The result of a bash script that alice runs in a sandbox around her workspace. */
JsonObject *pbt_sandboxed(const char *script);

/* What happened to the items of the first step: "ok" or the error, separated by spaces. */
void pbt_assert_items(JsonObject *result, const char *expected);

/* The paths beneath a directory, sorted and separated by spaces. */
void pbt_assert_tree(const char *directory, const char *expected);

/* What a command line of root prints. */
void pbt_assert_prints(const char *command, const char *expected);

/* Starts a process of the user that keeps exchanging two names, and returns once it does. */
PbtProcess *pbt_start_swapping(const char *user, const char *one, const char *other);

/* Saves the exact standard output of a job that has ended. */
void pbt_save_output(const char *user, JsonObject *result, const char *path);

/* Text that a shell or systemd would rewrite. The nodes print LITERAL_OUTPUT in a directory that
 * holds only the files a and b. */
#define LITERAL_STEPS                                                                              \
    SEQ(SH("for f in *; do echo \\'${f##*/}\\'; done") "," RUN(                                    \
        "'printf','--','%%s ','${HOME}','$$','%%h','$HOME','*','--','--bind'"))
#define LITERAL_OUTPUT "a\nb\n${HOME} $$ %h $HOME * -- --bind "
