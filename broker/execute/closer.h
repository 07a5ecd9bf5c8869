/* Closes a parcel off the main loop: the last close of a file can wait for its file system. */
#pragma once

#include <glib.h>

/* Takes `fd`. `done` is called from the main loop once it is closed, or after a short patience. */
void pb_closer_close(int fd, GSourceOnceFunc done, gpointer data);
