/* The `hello` scheme. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "urifs_scheme.h"

URIFS_MANIFEST("name = 'hello'\n"
               "version = '0.1.0'\n"
               "api = '" URIFS_API "'\n"
               "volatile = true\n"
               "examples = ['hello://example/hello']\n",
               "# hello\n\n"
               "## Summary\n\n"
               "Gives a few lines of text about any path.\n");

static const char ENTRY[] = "{\"ok\": {\"channels\": [{\"name\": \"body\", \"content\": \"bytes\"}]}}";
static const char FAILED[] = "{\"problem\": {\"cause\": \"failed\", \"detail\": \"Out of memory.\"}}";

static void prepare(urifs_call *call) {
    size_t room = strlen(call->authority) + strlen(call->path) + 64;
    char *text = malloc(room);
    if (text == NULL) {
        call->answer(call, FAILED, strlen(FAILED), NULL, 0);
        return;
    }
    snprintf(text, room, "Greetings!\nauthority: %s\npath: %s\n", call->authority, call->path);
    call->answer(call, ENTRY, strlen(ENTRY), text, strlen(text));
    free(text);
}

void urifs_scheme_call(urifs_call *call) {
    if (strcmp(call->method, "prepare") == 0) {
        prepare(call);
    }
}
