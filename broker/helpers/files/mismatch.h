/* Why edit-file's old text is not in a file that seems to hold it. This only explains: the bytes
 * that were approved are the only ones that an edit looks for, and the only ones that it writes. */
#pragma once

#include <stddef.h>

/* Returns a constant sentence, which quotes nothing of the file. `content` is overwritten. */
const char *pb_mismatch_explain(char *content, size_t length, const char *old);
