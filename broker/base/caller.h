/* Who a client is to the broker. An agent's sandbox may be a user namespace in which getuid() says
 * 0, while the bus, and so the broker, sees an ordinary user. This is for a client's own choices
 * and messages: the broker takes nobody's word. Safe in any thread. */
#pragma once

#include <sys/types.h>

/* getuid(), or in a user namespace what the system bus says, if it can be reached. */
uid_t pb_caller_get_uid(void);
