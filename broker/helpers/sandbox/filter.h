/* Takes from this process and its descendants the system calls that reach past the namespaces,
 * or that open large parts of the kernel which ordinary work does not need. */
#pragma once

#include <stdbool.h>

/* `network` says that the host's network namespace is shared. Returns -1 with errno set. */
int pb_filter_load(bool network);
