/* The C ABI of a urifs scheme, for scheme API 1.0. protocol.md has the messages that cross it.
 *
 * A library has one manifest, put there with URIFS_MANIFEST, and exports urifs_scheme_call.
 *
 * The ABI only grows: members are added at the end of urifs_call, and methods and JSON fields are
 * added under a higher minor version. Pass over the methods and fields that you do not know.
 *
 * Nobody frees what the other side allocated. Each buffer's owner is stated with it.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef URIFS_SCHEME_H
#define URIFS_SCHEME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define URIFS_API "1.0"

/* A message from urifs, which owns both buffers. Neither ends in a NUL. */
typedef struct urifs_message {
    const char *header; /* JSON, in UTF-8 */
    size_t header_length;
    const void *bytes; /* what the header refers to */
    size_t bytes_length;
    int descriptor; /* -1, or a file descriptor that is now the library's to close */
} urifs_message;

/* One call. urifs owns it and all that it points to, until urifs_scheme_call returns. Any thread
 * may use it until then, one at a time. */
typedef struct urifs_call urifs_call;
struct urifs_call {
    size_t size;           /* of this struct, in the urifs that is running */
    const char *method;    /* such as "prepare" */
    const char *authority; /* of the URI in hand, or "" */
    const char *path;      /* for "prepare" and "find", from "/" and not escaped; else "" */
    urifs_message request;

    /* Gives the answer, at most once. The library owns both buffers, and urifs has copied them
     * when this returns. A call that gets no answer takes its method's default. */
    void (*answer)(urifs_call *call, const char *header, size_t header_length, const void *bytes,
                   size_t bytes_length);

    /* Calls the context, before the answer. The library owns the three buffers, as above. urifs
     * owns the reply, which lasts until the next ask or the end of the call. */
    urifs_message (*ask)(urifs_call *call, const char *method, const char *header,
                         size_t header_length, const void *bytes, size_t bytes_length);

    /* Not 0 once the caller has gone or the deadline has passed. Return soon after that, or the
     * library's process is ended. */
    int (*is_cancelled)(urifs_call *call);
};

/* The library defines this. It is called from many threads at once. */
__attribute__((visibility("default"))) void urifs_scheme_call(urifs_call *call);

#ifdef __APPLE__
#define URIFS_SECTION "__DATA,__urifs"
#else
#define URIFS_SECTION ".urifs"
#endif

/* Puts two string literals, the manifest in TOML and the reference page in Markdown, where urifs
 * reads them without running the library. */
#define URIFS_MANIFEST(manifest, documentation)                          \
    __attribute__((used, visibility("default"), section(URIFS_SECTION))) \
    const char urifs_manifest[] = manifest "\0" documentation

#ifdef __cplusplus
}
#endif

#endif
