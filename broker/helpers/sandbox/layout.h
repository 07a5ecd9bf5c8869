/* What a sandbox is made of, as options for bubblewrap. Nothing of the host is there unless this
 * file's tables name it, and no option holds the host's name for the workspace or the user. */
#pragma once

#include <stdbool.h>

/* Returns an inheritable file of NUL-terminated options for --args, or -1 with errno set. The
 * descriptors that the options name stay open. */
int pb_layout_write(int workspace, bool network);
