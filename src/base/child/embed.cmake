# Writes NAME.c, which defines the bytes of PROGRAM as NAME, and their count as NAME_size.
file(READ ${PROGRAM} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(WRITE ${NAME}.c "#include <stddef.h>
const unsigned char ${NAME}[] = {${bytes}};
const size_t ${NAME}_size = sizeof ${NAME};
")
