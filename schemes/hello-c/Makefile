CFLAGS ?= -O2 -Wall -Wextra
URIFS ?= urifs

libhello.so: scheme.c urifs_scheme.h
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ scheme.c

test: libhello.so
	$(URIFS) plugin check libhello.so

clean:
	rm -f libhello.so

.PHONY: test clean
