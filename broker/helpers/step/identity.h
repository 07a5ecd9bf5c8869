/* The account that a step runs as. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    PB_IDENTITY_VARIABLES = 4,
};

typedef struct {
    const char *name;
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    char *variables[PB_IDENTITY_VARIABLES]; /* HOME, USER, LOGNAME and SHELL */
} PbIdentity;

/* `spelling` is "USER" or "USER:GROUP". */
bool pb_identity_look_up(const char *spelling, PbIdentity *identity);

/* Gives up root for good, unless the identity is root's. */
bool pb_identity_assume(const PbIdentity *identity);
