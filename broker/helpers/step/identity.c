#include "helpers/step/identity.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* As under sudo, the account keeps its own groups beside this one. */
static bool take_group(PbIdentity *identity, const char *name)
{
    const struct group *entry = getgrnam(name);

    if (!entry || entry->gr_gid == (gid_t)-1)
        return false;
    identity->gid = entry->gr_gid;
    for (int i = 0; i < identity->group_count; i++) {
        if (identity->groups[i] == identity->gid)
            return true;
    }
    identity->groups[identity->group_count++] = identity->gid;
    return true;
}

bool pb_identity_look_up(const char *spelling, PbIdentity *identity)
{
    static gid_t groups[NGROUPS_MAX + 1];
    static char name[LOGIN_NAME_MAX];
    const char *colon = strchr(spelling, ':');

    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(spelling, ":"), spelling);

    const struct passwd *entry = getpwnam(name);

    /* To setresuid(), an id of -1 means "stay as you are". */
    if (!entry || entry->pw_uid == (uid_t)-1 || entry->pw_gid == (gid_t)-1) {
        errno = ENOENT;
        return false;
    }
    *identity = (PbIdentity){.name = name,
                             .uid = entry->pw_uid,
                             .gid = entry->pw_gid,
                             .groups = groups,
                             .group_count = NGROUPS_MAX};

    char **variable = identity->variables;
    return asprintf(variable++, "HOME=%s", entry->pw_dir) > 0 &&
           asprintf(variable++, "USER=%s", name) > 0 &&
           asprintf(variable++, "LOGNAME=%s", name) > 0 &&
           asprintf(variable, "SHELL=%s", entry->pw_shell[0] ? entry->pw_shell : "/bin/sh") > 0 &&
           getgrouplist(name, identity->gid, groups, &identity->group_count) >= 0 &&
           (!colon || take_group(identity, colon + 1));
}

bool pb_identity_assume(const PbIdentity *identity)
{
    /* The uid goes last: the other two calls need root. */
    return setgroups((size_t)identity->group_count, identity->groups) == 0 &&
           setresgid(identity->gid, identity->gid, identity->gid) == 0 &&
           setresuid(identity->uid, identity->uid, identity->uid) == 0;
}
