/* pkttyagent as this process's polkit agent. The password goes from the terminal to polkit; planctl
 * never sees it. */
#pragma once

#include <glib.h>

#define PB_TTY_AGENT "/usr/bin/pkttyagent"

typedef struct PbTtyAgent PbTtyAgent;

/* Returns once the agent is registered. NULL where this process is not in the foreground of a
 * terminal, or the agent did not start. */
PbTtyAgent *pb_tty_agent_start(void);

/* Also takes back a prompt that is still open, and what was typed at it. Neither this nor the end
 * of planctl or of its terminal counts as a failed login. */
void pb_tty_agent_stop(PbTtyAgent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbTtyAgent, pb_tty_agent_stop)
