/* The ways to root that need neither the broker nor a password. It knows only the usual ones. */
#pragma once

#include <glib.h>

/* A phrase for each that the caller has. For root, those of every ordinary account. */
GStrv pb_bypass_list(void);
