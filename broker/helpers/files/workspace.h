/* The workspace step. Descriptor 4 is the workspace, which the daemon has locked. Descriptor 3
 * takes one line for each item, in order: "ok" or the word for its fault. */
#pragma once

/* ACTION, TO ("" when absent) and the items. Returns the exit status. */
int pb_workspace_act(char **arguments);
