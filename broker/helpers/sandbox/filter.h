/* Takes from this process and its descendants the system calls that reach past the namespaces,
 * or that open large parts of the kernel which ordinary work does not need. */
#pragma once

#include <stdbool.h>

/* `network` says that the host's network namespace is shared. Returns -1 with errno set.
 *
 * `listener` gets the descriptor on which a chmod to a set-group-ID mode waits for modes.h. It gets
 * -1 where a filter further out has the one listener that Linux allows; such a chmod then fails. */
int pb_filter_load(bool network, int *listener);
