/* Carries out a sandbox's chmod to a set-group-ID mode, if its object is a directory. Beneath a
 * shared directory each new one has that bit, and every chmod there repeats it. A filter cannot
 * tell a directory from a program, so it hands these calls to process 1.
 *
 * Trusts nothing that the caller holds or may change meanwhile. The call never goes on in the
 * caller: the object is opened here as a directory, and changed through that descriptor, with the
 * caller's identity and in the caller's view of the file system. */
#pragma once

/* Answers the call that waits on the filter's listener. */
void pb_modes_answer(int listener);
