/* A root directory of a test's own. Beneath /tmp, every path would count as changeable. */
#pragma once

#include "tests/unit/scratch.h"

#include <sys/types.h>

/* Runs `body` in a child process as `uid`, which owns the empty "/". The umask is 022. For a
 * caller other than root, this takes a user namespace. */
void pbt_in_private_root(uid_t uid, void (*body)(void));
