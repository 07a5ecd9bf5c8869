/* The helper's descendants. As a subreaper it keeps them all, however they detach themselves. */
#pragma once

/* Signals every descendant and no other process, and returns how many were alive. */
unsigned pb_tree_signal(int signal_number);
