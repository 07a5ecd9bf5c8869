/* The agents that planctl can connect: where each keeps its settings, and how it speaks to a hook.
 * docs/agents.md says which versions this was seen in. */
#pragma once

#include <glib.h>

#define PB_SERVER_NAME "planbroker"

typedef enum {
    PB_DIALECT_CLAUDE, /* Codex speaks it too */
    PB_DIALECT_GEMINI,
    PB_DIALECT_CURSOR,
} PbDialect;

/* How its shell tool finds the stand-in. */
typedef enum {
    PB_PATH_NEVER,      /* that tool is taken to be in a sandbox without the bus */
    PB_PATH_BY_SESSION, /* a hook at the session's start names it in a file */
    PB_PATH_BY_COMMAND, /* the hook puts it before a command */
} PbPathWay;

typedef struct {
    const char *name; /* also its program's */
    const char *title;
    /* Its folder is `moved_folder` in the directory that `variable` names, or `folder` at home. */
    const char *folder;
    const char *variable;
    const char *moved_folder;

    /* Files in that folder. One that starts with "../" is in it if the variable is set. */
    const char *servers;
    const char *hooks;
    /* Its own arguments for the first of them, or NULL. */
    const char *add_server;
    const char *remove_server;

    gboolean has_toml_servers;
    PbDialect dialect;
    const char *event; /* that comes before a shell command */
    const char *matcher;
    PbPathWay path_way;
    /* The setting that turns its sandbox on, as "OBJECT.MEMBER", and the files that may have it
     * besides `hooks`, of which the last counts. A relative one is in the project. NULL where no
     * sandbox keeps the bus away. */
    const char *sandbox;
    const char *overrides;
} PbAgent;

/* It ends with a row that has no name. */
extern const PbAgent PB_AGENTS[];

const PbAgent *pb_agent_find(const char *name, GError **error);

/* `file` is one of the row's. */
char *pb_agent_locate(const PbAgent *agent, const char *file);

/* Whether its program or its folder is there. */
gboolean pb_agent_is_installed(const PbAgent *agent);
