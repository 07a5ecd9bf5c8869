/* What the parts of the harness need from each other. */
#pragma once

#include "harness.h"

#include <pwd.h>

/* Declares `name` as the text of the enclosing function's format and arguments. */
#define PBT_FORMATTED(name, formatter, format)                                                     \
    va_list name##_arguments;                                                                      \
    va_start(name##_arguments, format);                                                            \
    g_autofree char *(name) = formatter(format, name##_arguments);                                 \
    va_end(name##_arguments)

/* dbus-daemon is not told when a start that it asked for is cut short. It would have every caller
 * wait for that one, for 25 seconds. */
#define LET_A_START_END                                                                            \
    "[[ $(systemctl is-active planbroker) != activating ]] || timeout 5 systemctl start "          \
    "planbroker || true\n"

/* Valid until the next call. */
const struct passwd *pbt_account(const char *user);
/* Starts a process of the user that connects the socket to the system bus, and then sleeps. */
PbtProcess *pbt_start_connector(const char *user, int socket_fd);
/* Puts the system into the state that pbt_add() describes, without the named program or NULL. */
void pbt_system_reset(const char *removed_escalator);
