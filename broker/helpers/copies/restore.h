/* Makes files what they were. Each is built under a hidden name and then takes its place in one
 * move, so that it is always wholly old or wholly new. No link is followed. */
#pragma once

#include "common/image.h"

/* The orders come in threes: a file's directory, the file as it was a moment ago, and as it is to
 * be. One that is no longer so is left alone. Where somebody else can change the way, it has to be
 * that directory; the inode 0 stands for any. Each failure goes to standard output, with the number
 * of its three, and after one nothing more is removed. */
void pb_restore_all(PbImageReader orders);
