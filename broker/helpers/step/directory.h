/* Brings the helper's child into its working directory, and never into another one.
 *
 * A directory that the daemon holds is entered as root, since under sudo a program inherits a
 * directory that it could not enter itself. For an escalated order it must first prove to be the
 * one that was shown. Any other directory is entered by name, as the order's identity. */
#pragma once

#include "common/walk.h"
#include "helpers/step/order.h"

/* As root. Returns what to give to pb_directory_enter(), or gives up. For an escalated order with
 * a held directory, `walk` can go on from there. */
int pb_directory_approach(const PbOrder *order, PbWalk *walk, int parent);

/* As the order's identity. Gives up if it cannot. */
void pb_directory_enter(const PbOrder *order, int held, int parent);

/* Whether this process reaches its current directory by `path`. */
bool pb_directory_is_here(const char *path);

/* Whether two descriptors, either of which may be AT_FDCWD, are of one file. */
bool pb_directory_is_same(int one, int other);
