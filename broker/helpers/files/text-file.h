/* write-file and edit-file. Both make a new file and give it the name in one move.
 *
 * They trust root and the identity that they run as. Where somebody else can change a name on the
 * way, they follow no link, and take no content, owner or mode from a file that could have been
 * planted to that end. Both return the exit status, and say on standard error what failed. */
#pragma once

/* PATH, MODE (octal, or "-") and "fail" or "replace"; the text is on standard input. */
int pb_text_file_write(char **arguments);

/* PATH; standard input holds the old text, a NUL, and the new text. */
int pb_text_file_edit(char **arguments);
